"""The base of policies, searches, contexts and learning methods."""

from collections.abc import Container
from typing import Any, ClassVar

from pydantic import BaseModel, ConfigDict, ValidationError

from forestep.core.errors import UsageError, explain


class Configurable(BaseModel):
    """A name with checked options, which is written as `NAME:OPTION=VALUE` and can be read back."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)

    name: ClassVar[str]

    def __init__(self, /, **options: Any) -> None:
        known = type(self).model_fields
        for option in options:
            if option not in known:
                offer = f"Its options are {', '.join(known)}." if known else "It has no options."
                raise UsageError(f"{self.name} has no option {option}. {offer}")
        try:
            super().__init__(**options)
        except ValidationError as error:
            raise UsageError(f"Wrong option for {self.name}. {explain(error)}.") from None

    def options(self) -> dict[str, Any]:
        """Return the options that the written form spells out."""
        return {option: value for option, value in self if value is not None}

    def spelled(self, shown: Container[str]) -> str:
        """Return the written form with only these of its options."""
        options = [f"{option}={_spell(value)}" for option, value in self.options().items() if option in shown]
        return ":".join([self.name, *options])

    def __str__(self) -> str:
        return self.spelled(self.options())


def _spell(value: Any) -> str:
    if isinstance(value, bool):
        return str(value).lower()
    text = str(value)
    return f'"{text}"' if set(text) & set("+:,|") else text
