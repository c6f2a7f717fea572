"""The graph of steps that every strategy grows."""

import json
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import asdict, dataclass, field
from itertools import chain
from typing import Any, Literal

from forestep.core.errors import Status
from forestep.core.files import File, references
from forestep.core.usage import Usage

Kind = Literal["task", "step", "answer", "rejected", "reflection", "critique", "summary"]
"""A `summary` is never in a graph. It stands in a prompt for the steps that it replaces."""

COMMAND = "act"
"""The tool that stands for a plain-text command, in worlds that have no named tools."""
ERROR_LABEL = "Error: "
"""Put before a tool's error for the model. Texts for people that quote the error leave it out."""
MAX_LABEL = 200


@dataclass(slots=True)
class Call:
    """One action: a tool with its arguments and, once it has run, what came back."""

    tool: str
    args: dict[str, Any]
    id: str = ""
    observation: str | None = None
    failed: bool = False
    refused: bool = False
    """Whether it `failed` because an approver would not let it run."""
    unsure: bool = False
    """Whether it is a write that began, and of which nobody knows if it took effect."""
    files: tuple[File, ...] = ()
    """The images and PDFs that came back. The observation names each."""
    whole: str = field(default="", repr=False)
    """The whole result, where the observation had to be cut."""
    polls: bool = False
    """Whether its tool is meant to be called again and again."""
    rereads: bool = False
    """Whether it reads an earlier result again. Forestep answers that itself, so no world sees it."""
    shell_state: str | None = field(default=None, repr=False)
    """The working folder, variables and `/tmp` of the shell after this call, if it changed them."""
    inner: "InnerRun | None" = field(default=None, repr=False, compare=False)
    """The run of the sub-agent that it called."""

    @classmethod
    def of_command(cls, command: str) -> "Call":
        return cls(COMMAND, {"command": command})

    @property
    def command(self) -> str | None:
        """The text of a plain-text action, or None for a call to a named tool."""
        if self.tool == COMMAND and list(self.args) == ["command"]:
            return str(self.args["command"])
        return None

    @property
    def result(self) -> str:
        """The observation as the model is shown it."""
        return "(the run stopped before this call returned)" if self.observation is None else self.observation

    @property
    def whole_result(self) -> str:
        return self.whole or self.result

    @property
    def may_have_worked(self) -> bool:
        """Whether it ran without failing, or began with an outcome that nobody knows."""
        return self.unsure or (self.observation is not None and not self.failed)

    @property
    def key(self) -> str:
        """A text that is the same for equal actions, whatever the order of their arguments."""
        return f"{self.tool}{json.dumps(self.args, sort_keys=True)}"

    def __str__(self) -> str:
        return self.command or f"{self.tool}({json.dumps(self.args, ensure_ascii=False)})"


@dataclass(frozen=True, slots=True)
class Prediction:
    """A kind of outcome that the model expects from its action, and what it plans to do in that case."""

    outcome: str
    plan: str

    def __str__(self) -> str:
        return f"If {self.outcome}, then {self.plan}." if self.plan else self.outcome


@dataclass(frozen=True, slots=True)
class Plan:
    """What `lookahead` meant to do. Nothing in it is an observation."""

    actions: tuple[str, ...]
    outcomes: tuple[str, ...]
    """What it imagined that each action would give."""
    reaches_goal: bool
    """Whether it expected the last action to reach the goal."""


@dataclass(frozen=True, slots=True)
class Summary:
    """What prompts show in place of the oldest steps of a path."""

    end: int
    """How many of the path's first steps it replaces."""
    kept: tuple[int, ...]
    """The depths of those among them that are shown all the same, such as the user's messages."""
    notes: str
    """What the model wrote. It is empty if the model could not."""
    text: str
    """All that is shown: the notes, and a list of the writes and results."""
    model_calls: tuple[str, ...] = ()
    learned_budget: float | None = None
    """The budget that a refusal had shown, for the conversation's later turns."""


@dataclass(slots=True, eq=False)
class InnerRun:
    """What a sub-agent did for one call. It grows as the sub-agent works."""

    key: str
    """Names the call in its episode. The keys of the sub-agent's own calls and decisions begin with it."""
    writers: tuple[str, ...] = ()
    """The sub-agent's tools that may write."""
    steps: "list[Step]" = field(default_factory=list)
    last: int = 0
    """The id of the step that ends the chosen path."""
    usage: Usage = field(default_factory=Usage)

    @property
    def path(self) -> "list[Step]":
        """The chosen path, from after the task."""
        return Graph.of(self.steps).path(self.steps[self.last])[1:] if self.steps else []

    def writes(self) -> Iterator[Call]:
        """Yield the writes that it has made, or may have."""
        for call in calls_at_any_depth(self.steps):
            if call.tool in self.writers and call.may_have_worked and not call.inner:
                yield call


@dataclass(slots=True, eq=False)
class Step:
    """One node of the graph."""

    kind: Kind
    thought: str = ""
    calls: list[Call] = field(default_factory=list)
    predictions: list[Prediction] = field(default_factory=list)
    text: str = ""
    """A task's question, a rejected reply, a reflection or a critique."""
    answer: str | None = None
    notice: str = ""
    """What the model was told besides the observations: why a reply was rejected, or that it repeats itself."""

    verdict: int | None = None
    """What this reply said of its parent's predictions: the number of the one that came true, or 0 for none."""
    matched_prediction: int | None = None
    """Which of this step's own predictions came true, counting from 1, according to the next reply."""
    surprise: bool = False
    """Whether none of its predictions came true."""

    ending: Status | None = None
    """Why the path stops here, if it does."""
    success: bool | None = None
    """Whether the environment accepted the path that ends here."""
    feedback: str = ""
    """What the environment or a verifier said of the answer."""
    admissible: tuple[str, ...] | None = None
    reward: float | None = None
    value: float | None = None
    kept: bool = False
    """Whether BFS kept it in its beam, or `auto` went on from it."""
    forced: bool = False
    """Whether a limit chose its action, and not the model."""
    visits: int = 0
    q: float | None = None
    """MCTS's estimate of the return from this step onward."""
    same_as: int | None = None
    """The earlier step that reached the same state."""
    about: int | None = None
    """The last step of the trial that a reflection looks back on."""

    id: int = 0
    parent: int | None = None
    depth: int = 0
    model_calls: list[str] = field(default_factory=list, repr=False)
    raw: dict[str, Any] | None = field(default=None, repr=False)
    """The provider's own message, kept for replay."""

    checked: bool = False
    """Whether `matched_prediction` and `surprise` come from a separate check, and not from the next reply."""
    branched: str = ""
    """Why `auto` tried several steps after this one."""
    imagined: str | None = None
    """What a look ahead said that its calls would do. It is never an observation."""
    warned: bool = False
    """Whether its `notice` tells the model that it repeats itself."""
    pinned: tuple[str, ...] = ()
    """On a task: the parts of the conversation that a shortened prompt keeps, such as a client's system message."""
    typed: bool = False
    """Whether its answer is the JSON of a type that the user chose."""
    votes: int = 0
    """How many of its drafts proposed this step, where `auto` drew several."""
    why_chosen: str = ""
    """Why `auto` went on from this step, where it drew several drafts."""
    fallback: str = ""
    """The name of the model that wrote it, if that was one of the agent's `fallback_models`."""
    files: tuple[File, ...] = ()
    """On a task: the images and PDFs that came with the user's message."""
    plan: Plan | None = None
    """The plan that `lookahead` began with this step."""
    as_imagined: bool | None = None
    """Whether its real result was the one that `lookahead` had imagined."""
    taken_late: int = 0
    """Where MCTS rated it first and took it later: how many steps the graph held by then."""
    prompt_size: tuple[int, int, int] | None = field(default=None, repr=False)
    """The bytes, tokens and files of the prompt that asked for it. Later prompts' tokens are estimated from them."""
    summary: Summary | None = field(default=None, repr=False)
    """The summary that was written after this step. It holds for all that follows, until the next."""

    @property
    def text_with_files(self) -> str:
        """Its text, and a mention of each of its files. Their names stay out, since one may give the answer away."""
        mentions = ["(An image is attached.)" if file.is_image else "(A PDF is attached.)" for file in self.files]
        return " ".join([self.text, *mentions])

    @property
    def terminal(self) -> bool:
        return self.ending is not None

    @property
    def hopeful(self) -> bool:
        """Whether its path can go on, or ends in an answer that is not known to be wrong."""
        return self.ending is None or (self.ending == "answered" and self.success is not False)

    def to_dict(self) -> dict[str, Any]:
        """Return the step as `forestep run --json` prints it."""
        return {
            "id": self.id,
            "parent": self.parent,
            "kind": self.kind,
            "thought": self.thought,
            "calls": [
                {"id": call.id, "tool": call.tool, "args": call.args, "observation": call.observation}
                | references(call.files)
                | ({"steps": [step.to_dict() for step in call.inner.path]} if call.inner else {})
                for call in self.calls
            ],
            "predictions": [{"outcome": guess.outcome, "plan": guess.plan} for guess in self.predictions],
            "matched_prediction": self.matched_prediction,
            "surprise": self.surprise,
            "branched": self.branched,
            "imagined": self.imagined,
            "as_imagined": self.as_imagined,
            "plan": self.plan and asdict(self.plan),
            "votes": self.votes,
            "why_chosen": self.why_chosen,
            "text": self.text,
            "answer": self.answer,
            "notice": self.notice,
            "value": self.value,
            "visits": self.visits,
            "same_as": self.same_as,
            **references(self.files),
            **({"summary": self.summary.text} if self.summary else {}),
        }


class Graph:
    """Steps in the order they were made. Each has one parent, and its id is its place in that order."""

    def __init__(self) -> None:
        self._steps: list[Step] = []
        self._children: list[list[Step]] = []

    @classmethod
    def of(cls, steps: Iterable[Step]) -> "Graph":
        """Rebuild a graph from all of its steps, in their order."""
        graph = cls()
        for step in steps:
            graph.add(step, None if step.parent is None else graph[step.parent])
        return graph

    def add(self, step: Step, parent: Step | None) -> Step:
        step.id = len(self._steps)
        step.parent = parent.id if parent else None
        step.depth = parent.depth + 1 if parent else 0
        self._steps.append(step)
        self._children.append([])
        if parent:
            self._children[parent.id].append(step)
        return step

    def parent(self, step: Step) -> Step | None:
        return None if step.parent is None else self._steps[step.parent]

    def children(self, step: Step) -> list[Step]:
        return list(self._children[step.id])

    def path(self, step: Step) -> list[Step]:
        """Return the steps from the root to `step`, both included."""
        path = [step]
        while step.parent is not None:
            step = self._steps[step.parent]
            path.append(step)
        return path[::-1]

    def trial(self, step: Step) -> list[Step]:
        """Return the steps up to `step` since the task, or since the latest reflection or critique."""
        return self.since(step, ("task", "reflection", "critique"))

    def since(self, step: Step, kinds: tuple[Kind, ...]) -> list[Step]:
        """Return the end of the path to `step`, after its last step of one of these kinds."""
        steps = []
        while step.kind not in kinds and step.parent is not None:
            steps.append(step)
            step = self._steps[step.parent]
        return steps[::-1]

    def after(self, step: Step) -> list[Step]:
        """Return every step that was made later than `step`, on any path."""
        return self._steps[step.id + 1 :]

    def __getitem__(self, id: int) -> Step:
        return self._steps[id]

    def __iter__(self) -> Iterator[Step]:
        return iter(self._steps)

    def __len__(self) -> int:
        return len(self._steps)


def current_task(path: Sequence[Step]) -> Step:
    """Return the step that holds the user's latest message."""
    return next(step for step in reversed(path) if step.kind == "task")


def admissible_after(path: list[Step]) -> tuple[str, ...] | None:
    """Return the commands that are possible at the end of a path. A rejected reply changes nothing."""
    for step in reversed(path):
        if step.kind != "rejected":
            return step.admissible
    return None


def files_of(steps: Iterable[Step]) -> tuple[File, ...]:
    """Return the files of the steps' questions and results, in their order."""
    return tuple(file for step in steps for file in chain(step.files, *(call.files for call in step.calls)))


def with_inner_steps(steps: Iterable[Step]) -> Iterator[Step]:
    """Yield each step, and after it those of the sub-agents that it called."""
    for step in steps:
        yield step
        for call in step.calls:
            if call.inner:
                yield from with_inner_steps(call.inner.steps)


def calls_at_any_depth(steps: Iterable[Step]) -> Iterator[Call]:
    return (call for step in with_inner_steps(steps) for call in step.calls)


def files_to_store(steps: Iterable[Step]) -> tuple[File, ...]:
    """Return every file that the steps refer to, also those that only a sub-agent saw."""
    return files_of(with_inner_steps(steps))


def turns_of(path: Iterable[Step]) -> list[list[Step]]:
    """Split a path before each message of the user. Only a turn's last step reached them: other answers were drafts."""
    turns: list[list[Step]] = []
    for step in path:
        if step.kind == "task":
            turns.append([])
        turns[-1].append(step)
    return turns


def exchanges(path: Iterable[Step]) -> list[tuple[str, str]]:
    """Return each of the user's messages, with the answer that the agent sent back."""
    return [(turn[0].text, turn[-1].answer or "") for turn in turns_of(path)]


def label(step: Step, rewrite: Callable[[str], str] = str) -> str:
    """Return a step in brief: the root's task, or else its action on one line, rewritten and then cut."""
    if step.kind == "task":
        return rewrite(step.text)
    calls = "; ".join(map(str, step.calls))
    if calls:
        text = calls
    elif step.answer:
        text = f"Final Answer: {step.answer}"
    else:
        text = "(unusable reply)"
    return " ".join(rewrite(text).split())[:MAX_LABEL]
