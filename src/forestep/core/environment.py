"""The world that an agent acts in."""

import copy
from abc import ABC, abstractmethod
from collections.abc import Awaitable, Callable, Hashable, Sequence
from dataclasses import dataclass, field
from typing import Self, TypeAlias

from forestep.core import tracing
from forestep.core.errors import Halt
from forestep.core.files import File, as_files
from forestep.core.graph import Call
from forestep.core.model import Reply, Request, ToolSpec
from forestep.core.task import Task
from forestep.core.text import as_kept, cut_result


@dataclass(frozen=True, slots=True)
class Observation:
    """What an environment says after a reset, an action or an answer."""

    text: str
    done: bool = False
    reward: float | None = None
    success: bool | None = None
    """Whether the task was achieved. When `done` without it, a reward above 0 counts as success."""
    answer: str | None = None
    """The episode's answer, where the world ends the episode and knows one."""
    admissible: Sequence[str] | None = None
    """The commands that are possible now."""
    state: Hashable | None = None
    """Equal for equal states, which lets a tree search merge them."""
    failed: bool = False
    """Whether the action could not be carried out."""
    warning: str = ""
    """For the user and not the model, such as that a replay went differently. Reports count the episodes with one."""
    refused: bool = False
    """Whether it `failed` because an approver would not let it run."""
    unsure: bool = False
    """Whether it is from a write that may or may not have taken effect."""
    files: Sequence[File] = ()
    """Images and PDFs for the model to see, after a reset or an action."""
    shell_state: str | None = field(default=None, repr=False)
    """What a `Shell` remembers after this call, if the call changed that."""

    def note_on(self, call: Call, max_observation: int) -> None:
        """Make this the result of a call, cut to what the model may be shown at once."""
        whole = as_kept(self.text)
        call.observation = cut_result(whole, max_observation)
        call.whole = whole if len(whole) > max_observation else ""
        call.failed = self.failed
        call.refused = self.refused
        call.unsure = self.unsure
        call.files = as_files(self.files)
        call.shell_state = self.shell_state


AskApproval: TypeAlias = Callable[[Call], Awaitable[Call | Observation]]
"""Returns a call as it may run, or else the refusal that stands as its result."""
Predict: TypeAlias = Callable[[Sequence[Call], Call], Awaitable[Observation]]
"""Given the calls so far with their results, returns what another is expected to give."""


@dataclass(frozen=True, slots=True)
class Rules:
    """How a world wants its conversation run. Benchmarks set these as their authors did."""

    unusable_replies: int = 4
    """This many unusable replies in a row end a trial."""
    identical_replies: int | None = None
    """This many identical replies in a row, thoughts included, fail a longer trial, even if the last would win."""
    prompt_words: int | None = None
    """The oldest steps are left out of a longer prompt. Up to 7 letters count as a word, as does any other mark."""
    lists_admissible: bool = False
    """Whether the admissible commands follow the newest observation. They never stay with older ones."""
    outcomes: Sequence[str] = ()
    """The only kinds of outcome that an action has. PreAct then makes one prediction for each."""
    shows_path: bool = True
    """Whether a compact prompt shows the whole path, or else only its latest observation."""


@dataclass(frozen=True, slots=True)
class Briefing:
    """A task restated from the present state, so that actions can be rated without the path that led to it."""

    rules: str
    task: str
    plans: Sequence[tuple[str, str]]
    """Other tasks, each with its plan."""
    ratings: Sequence[tuple[str, str]]
    """Other tasks with an action, each rated `good` or `bad`."""
    outcomes: Sequence[tuple[str, str]] = ()
    """Other tasks with an action, each with what it gave."""


class Environment(ABC):
    """A world for one task. Subclasses write `reset` and `step`; the rest has defaults."""

    instructions: str = ""
    examples: Sequence[str] = ()
    """Transcripts that begin with `Question:`."""
    actions: Sequence[ToolSpec] | None = None
    """The named actions. With `None` the agent writes plain-text commands, found in `action.command`."""
    takes_answer: bool = True
    """Whether the agent may stop with a final answer. If not, only the world ends an episode."""
    may_replace_answer: bool = True
    """Whether `submit` may report another answer than the agent's, which then cannot be streamed."""
    knows_success: bool = True
    """Whether its observations say if the task was achieved."""
    resettable: bool = True
    """Whether `reset` undoes all that a trial did."""
    closing_action: str | None = None
    """A command that ends the episode. It is taken for the agent on the last step that a limit allows."""
    cot_instructions: str | None = None
    """The instructions for `cot`, which writes a whole solution for `submit`. By default `instructions`."""
    cot_examples: Sequence[str] = ()
    most_calls: int = 0
    """The most calls to `ask` in one step."""
    most_actions: int | None = None
    """The most commands that are admissible at once. `--dry-run` counts with it."""
    default_evaluator: str = "likelihood"
    """What a tree search values steps with, where the model has log-probabilities."""
    rules: Rules = Rules()

    ask: Callable[[Request], Awaitable[Reply]]
    """The episode's model, there from `reset` on. Its calls are recorded and budgeted like the agent's own.

    A request whose purpose is `host` goes to the host model, if one was named.
    """

    def __init__(self, task: Task) -> None:
        """`task` comes without its expected answer. A subclass may add options as keyword-only parameters."""
        self.task = task

    @abstractmethod
    async def reset(self) -> Observation:
        """Go to the start. The observation's text is shown after the question."""

    @abstractmethod
    async def step(self, action: Call) -> Observation:
        """Carry out one action."""

    async def submit(self, answer: str) -> Observation:
        """Take the agent's final answer. A world that can check it sets `success`, and says why in the text."""
        return Observation("", done=True)

    async def fork(self) -> Self:
        """Return an independent world in the same state."""
        return copy.deepcopy(self)

    def is_write(self, action: Call) -> bool:
        """Say whether `auto` should think twice before an action. By default, unless it is declared read-only."""
        return not is_read_only(self, action)

    def only_reads(self, action: Call) -> bool:
        """Say whether an action is sure to change nothing, so that `auto` may try it and go on without it."""
        return not self.is_write(action)

    async def preview(self, action: Call) -> Observation | None:
        """Return what an action would give, with no effect on this world, or None to let the model guess."""
        return None

    def read_outcome(self, text: str) -> Observation | None:
        """Return the whole observation that has this text, for `lookahead` to test the goal on an imagined state.

        Only a world whose observations show all of its state can. The result must not depend on the present state.
        A text that is no state gives a `failed` observation. The text may be one from `abridge`.
        """
        return None

    def briefing(self) -> Briefing | None:
        """Restate the task from the present state, or return None if the path must be shown instead."""
        return None

    def abridge(self, text: str) -> str:
        """Shorten a task or an observation for a tuned model. The result must depend on the text alone."""
        return text

    async def close(self) -> None:
        """Free what this world holds. It is called once for the original and once for each fork."""
        return

    # An episode calls these too. Only our own worlds override them.

    async def step_if_approved(self, action: Call, ask_approval: AskApproval) -> Observation:
        """Carry out an action, in a span of its own, unless it is refused."""
        approved = await ask_approval(action)
        if isinstance(approved, Observation):
            return approved
        with tracing.tool_span(action) as span:
            observation = checked(await self.step(approved))
            tracing.note_observation(span, observation.text, failed=observation.failed)
        return observation

    def is_undone_by_reset(self, action: Call) -> bool:
        """Say whether `reset` undoes an action, so that a replay of its trial must take it again."""
        return True

    async def on_follow_up(self) -> Observation | None:
        """Prepare for a conversation's next turn. Return None if the world goes on as it was."""
        return None

    def on_tree_search(self) -> None:
        """Prepare for a search that takes the same actions on many branches."""
        return

    def on_predictor(self, predict: Predict) -> None:
        """Take the episode's predictor, in a world that the model plays."""
        return


def checked(observation: object) -> Observation:
    """Return what an environment gave, or end the episode if that is no observation."""
    if not (isinstance(observation, Observation) and isinstance(observation.text, str)):
        raise Halt(f"An environment must return an Observation that holds text, not {observation!r:.80}.", "error")
    return observation


def action_named(world: Environment, name: str) -> ToolSpec | None:
    return next((action for action in world.actions or () if action.name == name), None)


def is_read_only(world: Environment, call: Call) -> bool:
    """Say whether a call's action is declared read-only."""
    return any(action.name == call.tool and action.read_only for action in world.actions or ())
