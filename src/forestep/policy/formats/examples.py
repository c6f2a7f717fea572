"""Worked examples: transcripts written once, in full, and trimmed to what each policy writes."""

import functools
from collections.abc import Iterator

from forestep.core.model import Message
from forestep.policy.parsing import sections
from forestep.policy.policies import Policy


def is_transcript(example: str) -> bool:
    return example.lstrip().startswith("Question:")


def as_turns(transcript: str, policy: Policy) -> tuple[Message, ...]:
    """A transcript as chat messages, without the sections that the policy does not write."""
    return _cached_turns(transcript, tuple(_unwanted_labels(policy)))


@functools.lru_cache(maxsize=256)  # Every episode shows the same examples.
def _cached_turns(transcript: str, unwanted: tuple[str, ...]) -> tuple[Message, ...]:
    return tuple(_turns(transcript, unwanted))


def _turns(transcript: str, unwanted: tuple[str, ...]) -> Iterator[Message]:
    reply: list[str] = []
    for label, text in _labelled_sections(transcript.strip()):
        if label in ("question", "observation"):
            if reply:
                yield Message("assistant", "\n".join(reply))
            reply = []
            yield Message("user", text)
        elif label not in unwanted:
            reply.append(text)
    if reply:
        yield Message("assistant", "\n".join(reply))


def as_note(example: str, policy: Policy) -> str:
    """An example as text for the instructions. A transcript is trimmed to the policy, as in `as_turns`."""
    if not is_transcript(example) or not _unwanted_labels(policy):
        return example
    return "\n".join(message.content for message in as_turns(example, policy))


def _unwanted_labels(policy: Policy) -> list[str]:
    labels = []
    if not policy.thinks:
        labels.append("thought")
    if not policy.predicts:
        labels += ["matched", "predictions"]
    return labels


def _labelled_sections(transcript: str) -> Iterator[tuple[str, str]]:
    """Each section's label, and its text as written, label included."""
    labelled = sections.split(transcript)[1:]  # The first is whatever comes before any label.
    ends = [section.start for section in labelled[1:]]
    ends.append(len(transcript))
    for section, end in zip(labelled, ends, strict=True):
        yield section.label, transcript[section.start : end].strip()
