"""A judge or simulated user that nobody named is the first agent's model. Editing that agent must not change it."""

from collections.abc import Sequence
from dataclasses import dataclass

from forestep.agent.identity import model_details
from forestep.core.model import Model
from forestep.runs.identity import detail_differences, differences, mark_defaults
from forestep.runs.reader import RunReader

JUDGE = "judge"
USER_MODEL = "user model"
_FLAGS = {JUDGE: "--judge-model", USER_MODEL: "--user-model"}


@dataclass(frozen=True)
class ImplicitModel:
    """A judge or simulated user that was not named, and so is the first agent's model."""

    role: str
    """Its key in the run's setup or conversation."""
    model: Model

    def change(self, run: RunReader) -> str | None:
        """Say how this model differs from the run's, and how to keep that one."""
        setup = run.fact("setup") or {}
        stored_name = (setup | (run.fact("conversation") or {})).get(self.role)
        if stored_name is None:
            return None
        found = list(differences(stored_name, self.model.name, "it"))
        if not found and setup["model"] == stored_name:  # The setup is that of the agent that ran first.
            options = mark_defaults(self.model.settings, type(self.model))
            found += differences(setup["model options"], options, "its")
        found += detail_differences(run.fact("details") or {}, address_of(self.role, self.model))
        if not found:
            return None
        return (
            f"The {self.role} is by default the first agent's model, and would change with it: {'; '.join(found)}. "
            f"To compare the agents in {run.folder}, pass {_FLAGS[self.role]} {stored_name}, "
            "or give the earlier agent first."
        )


def address_of(role: str, model: Model) -> dict[str, str]:
    """Return a model's address as a detail. A judge's is kept by name, since `forestep score` may bring another."""
    return model_details(f"the judge {model.name}" if role == JUDGE else f"the {role}", model)


def implicit_changes(models: Sequence[ImplicitModel], run: RunReader) -> str:
    """Say how these models differ from the run's. The text is empty if they do not."""
    return " ".join(filter(None, (each.change(run) for each in models)))
