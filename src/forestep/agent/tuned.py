"""A tuned agent's prompt shows no instructions or examples, so it may have only those that it was tuned with."""

import logging

from forestep.core.errors import UsageError
from forestep.core.model import Model
from forestep.core.text import digest
from forestep.models.local import LocalModel
from forestep.policy.setup import PromptSetup

log = logging.getLogger("forestep")


def text_digests(prompt: PromptSetup) -> dict[str, str]:
    """Return a digest of each of the user's texts that a compact prompt leaves out, by its option's name."""
    texts = {
        "instructions": prompt.instructions.strip(),
        "examples": list(prompt.examples),
        "tool_descriptions": sorted(prompt.tool_descriptions.items()),
        "memory": prompt.memory and prompt.memory.digest,
    }
    return {option: digest(text) for option, text in texts.items() if text}


def refuse_ignored_texts(prompt: PromptSetup, model: Model) -> None:
    """Raise `UsageError` for a text that the model would not be shown, and has not learned from either."""
    given = text_digests(prompt) if prompt.compact else {}
    if not given:
        return
    record = model.adapter.record if isinstance(model, LocalModel) and model.adapter else None
    learned = record.texts if record else {}
    if learned is None:
        log.warning(
            "This tuned agent is not shown its %s, so editing them changes nothing. Its adapter is too old to say "
            "whether it was tuned with them. Remove them, or run improve again.",
            " or ".join(given),
        )
        return
    ignored = [option for option in given if given[option] != learned.get(option)]
    if not ignored:
        return
    problem = f"This agent would ignore its {' and '.join(ignored)}, which a compact prompt does not show."
    if record:
        raise UsageError(f"{problem} Undo the change, or make it in the original agent and tune that again.")
    raise UsageError(f"{problem} Remove them, or set compact_prompt to false if the model expects full prompts.")
