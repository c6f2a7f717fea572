"""Worked examples: transcripts written once, in full, and trimmed to what each policy writes."""

from collections.abc import Iterator

from forestep.core.model import Message
from forestep.policy.parsing import sections
from forestep.policy.policies import Policy


def is_transcript(example: str) -> bool:
    return example.lstrip().startswith("Question:")


def as_turns(transcript: str, policy: Policy) -> Iterator[Message]:
    transcript = transcript.strip()
    parts = sections.split(transcript)[1:]
    unwanted = ([] if policy.thinks else ["thought"]) + ([] if policy.predicts else ["matched", "predictions"])
    reply: list[str] = []
    for part, end in zip(parts, [*(part.start for part in parts[1:]), len(transcript)], strict=True):
        text = transcript[part.start : end].strip()
        if part.label in ("question", "observation"):
            if reply:
                yield Message("assistant", "\n".join(reply))
            reply = []
            yield Message("user", text)
        elif part.label not in unwanted:
            reply.append(text)
    if reply:
        yield Message("assistant", "\n".join(reply))
