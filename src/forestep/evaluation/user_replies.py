"""Reading what a model wrote as the user, and finding the mistakes that must not reach the agent.

The patterns here never decide a score. A reply that one of them matches is only asked for again.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

Exchange = tuple[str, str]
"""A message of the user's, and the agent's answer to it."""
Mistake = Literal["empty", "form", "brief", "agent", "restart", "unstated"]

_END_WORDS = r"done|stop|end(?:[ _-]?(?:of[ _])?(?:chat|conversation))?|transfer|out[ _-]of[ _-]scope"
_END_MARK = re.compile(
    rf"[*`]*(?:\\?[\[<{{\u3010]+|#{{2,}})[ /|]*(?i:{_END_WORDS})[ .!/|]*(?:\\?[\]>}}\u3011]+|#{{2,}})[*`.]*"
    r"|(?:^|(?<=[.!?:]))[^\w\n]*(?:DONE|END|STOP)[^\w\n]*$",
    re.MULTILINE,
)
_END_WORD_ALONE = re.compile(rf"\W*(?:{_END_WORDS})\W*", re.IGNORECASE)
_OWN_LABEL = re.compile(
    r"(?:^[ \t>#*_]*(?i:(?:user|customer)(?: response| reply| message)?|you|me)|(?<=[.!?)\]] )[*_]*User)[*_]*:[*_]*",
    re.MULTILINE,
)
_AGENT_LABEL = re.compile(r"(?:^[ \t>#*_]*(?i:agent|assistant)|(?<=[.!?] )[*_]*Agent)[*_]*:", re.MULTILINE)
_ONE_MESSAGE = re.compile(r".*|.*:(?:\n.+)+")
"""One line, or a list that a line introduces. Any other second line may be the model's thoughts."""
_OUT_OF_ROLE = re.compile(
    r"(?:^|[(\[*])\W*(?:thoughts?|thinking|reasoning|plan|note to self)\W*:|\b(?:the|my) (?:user's )?brief\b"
    r"|\bmy instructions (?:say|are)\b|\bas (?:the user|an AI)\b"
    r"|\bthe user(?:'s next| wants| needs| has| is| does| should| would| will)\b|\(I (?:should|must)\b"
    r"|^(?:\[[^\]]*\]|\([^)]*\)|\*[^*]+\*)$",  # A stage direction, or a gap that was to be filled.
    re.IGNORECASE,
)
_OFFERS_HELP = re.compile(r"\b(?:(?:can|may) I|else I can) (?:help|assist|do for) you\b", re.IGNORECASE)
_INSTRUCTION = re.compile(r"^ if | (?:you|your|yourself) ")
_TO_BE_SAID = re.compile(r'"[^"]*"|\u201c[^\u201d]*\u201d|(?<![^.!?:\n])[^.!?:\n]*\?')
"""The quotations and questions in a brief, whose "you" is the agent."""
_GREETING = re.compile(
    r"(?: (?:hello|hi|hey|there|good (?:morning|afternoon|evening|day)|hallo|hola|bonjour|ciao|olá|你好|こんにちは))* "
)
_ASKS = re.compile(r"[?\uff1f]|\bconfirm\b|\byes/no\b", re.IGNORECASE)
_OFFERS_MORE = re.compile(r"\banything else\b[^.?]*\?", re.IGNORECASE)


@dataclass(frozen=True)
class UserReply:
    """A model's reply as the user: the words for the agent, and whether it marked the conversation's end."""

    message: str = ""
    ends: bool = False
    mistake: Mistake | None = None


def read_reply(text: str, brief: str, said: Sequence[Exchange]) -> UserReply:
    """Read a reply. What stands before its `User:` label is dropped, and so are the turns that it makes up after."""
    own_part, *agents_parts = _AGENT_LABEL.split(text)
    before, *labelled = _OWN_LABEL.split(own_part)
    if agents_parts and not labelled and not before.strip():
        return UserReply(mistake="agent")
    written = (labelled[0] if labelled else before).strip()
    if not labelled and _END_WORD_ALONE.fullmatch(written):  # After the label, "Done." may answer "Restart it."
        written = "[DONE]"
    message, *after_marks = (part.strip() for part in _END_MARK.split(written))
    is_one_message = _ONE_MESSAGE.fullmatch(message if labelled else written)
    if len(labelled) > 1 or not is_one_message or _words(" ".join(after_marks)).strip():
        return UserReply(mistake="form")
    if after_marks and not _words(message).strip():
        return UserReply(ends=True, mistake=None if first_request(said) else "unstated")
    return UserReply(message, bool(after_marks), _mistake_in(message, brief, said))


def first_request(said: Sequence[Exchange]) -> str | None:
    """Return the user's first message that is more than a greeting, if there is one yet."""
    return next((message for message, _ in said if not _is_greeting(message)), None)


def awaits_answer(answer: str) -> bool:
    """Whether an agent's message seems to ask the user something, other than whether there is anything else."""
    return bool(_ASKS.search(_OFFERS_MORE.sub("", answer)))


def _mistake_in(message: str, brief: str, said: Sequence[Exchange]) -> Mistake | None:
    words = _words(message)
    request = first_request(said)
    if not message.strip(" .\u2026\"'`*"):
        return "empty"
    if _quotes_brief(words, brief) or _is_out_of_role(message, said):
        return "brief"
    echoes_agent = len(words.split()) > 3 and any(words == _words(answer) for _, answer in said)
    if echoes_agent or _OFFERS_HELP.search(message):
        return "agent"
    if request is None:
        return "unstated" if _is_greeting(message) else None
    return "restart" if words == _words(request) else None


def _quotes_brief(words: str, brief: str) -> bool:
    """Whether a message holds a sentence that instructs the user, or all of a brief of several sentences."""
    unquoted = _TO_BE_SAID.sub(" quoted.\n", brief)
    sentences = [_words(sentence) for sentence in re.split(r"(?<=[.!:])\s+|[\n\u3002]", unquoted) if sentence]
    if len(sentences) > 1 and _words(brief) in words:
        return True
    instructions = [sentence for sentence in sentences if len(sentence.split()) > 3 and _INSTRUCTION.search(sentence)]
    return any(sentence in words for sentence in instructions)


def _is_out_of_role(message: str, said: Sequence[Exchange]) -> bool:
    """Whether a message talks about the role, in words that are not the chat's own, as a lawyer's "the brief" is."""
    chat = _words(" ".join(text for exchange in said for text in exchange))
    return any(_words(phrase) not in chat for phrase in _OUT_OF_ROLE.findall(message))


def _is_greeting(message: str) -> bool:
    return bool(_GREETING.fullmatch(_words(message)))


def _words(text: str) -> str:
    """Return a text's words in lower case, with a space on each side of each, so that `in` finds whole words."""
    return " ".join(["", *re.findall(r"\w+", text.casefold()), ""])
