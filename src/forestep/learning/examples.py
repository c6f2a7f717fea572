"""Learning by example: successful episodes, without their dead ends, become the agent's memory."""

from collections.abc import Collection, Sequence
from dataclasses import replace
from itertools import zip_longest

from pydantic import PositiveInt

from forestep.core.graph import Call, Step
from forestep.core.personal import rare_names
from forestep.core.text import shorten
from forestep.learning.method import Candidate, Method, Training
from forestep.learning.shapes import without_values
from forestep.policy.memory import FORMAT, LearnedExample, Memory

_MAX_OBSERVATION = 1000


class Examples(Method):
    """Each task is shown up to `shots` of the most similar successes, in about `tokens` tokens at most."""

    name = "examples"

    shots: PositiveInt = 4
    tokens: PositiveInt = 2000
    values: bool = False
    """Whether examples keep what the tools returned, and not only its shape. A benchmark's always do."""

    async def propose(self, training: Training) -> list[Candidate]:
        """Learn a memory, unless an earlier run did. The user may have edited that one, and it is then tested anew."""
        file = training.folder / "memory.json"
        if not file.exists():
            learned = self._learn(training)
            if learned is None:
                return []
            file.parent.mkdir(parents=True, exist_ok=True)
            partial = file.with_suffix(".partial")
            learned.save(partial)
            partial.replace(file)
        memory = Memory.load(file)
        change = (
            f"It remembers {len(memory.examples):,} solved tasks. Each new task is shown up to {memory.most_examples} "
            f"of the most similar, within {memory.most_tokens:,} tokens, in place of the general examples."
        )
        return [Candidate(self.name, {"memory": file}, [change])]

    def _learn(self, training: Training) -> Memory | None:
        learned = self._for_others(list(_shortest_successes(training).values()), training)
        examples = [example for example in learned if example.tokens <= self.tokens]
        if len(examples) < len(learned):
            longest = max(example.tokens for example in learned)
            training.report(
                f"{len(learned) - len(examples):,} of {len(learned):,} examples are too long, and are left out. "
                f"With examples:tokens={longest} each would fit."
            )
        if not examples:
            return None

        privileges = list(training.privileges)
        earlier = training.agent.resolved.prompt.memory
        if earlier:
            relearned = {example.question for example in examples}
            kept = self._for_others(earlier.examples, training)
            examples += [example for example in kept if example.question not in relearned]
            privileges = list(dict.fromkeys([*privileges, *earlier.privileges]))

        return Memory(
            format=FORMAT, most_examples=self.shots, most_tokens=self.tokens, privileges=privileges, examples=examples
        )

    def _for_others(self, examples: Sequence[LearnedExample], training: Training) -> list[LearnedExample]:
        """Return the examples as other people's tasks may be shown them."""
        tools = training.resolved.all_tools()
        instructions = training.resolved.prompt.instructions
        names = rare_names(example.question for example in examples)
        shown = []
        for place, example in enumerate(examples):
            if self.values or training.suite.benchmark:
                steps = example.without_details().steps
            else:
                steps = without_values(example.steps, tools, instructions, seed=place, names=names)
            shown.append(LearnedExample([replace(step, calls=list(map(_shortened, step.calls))) for step in steps]))
        return shown


def _shortest_successes(training: Training) -> dict[str, LearnedExample]:
    """Return the shortest example of each task that was solved, by the task's id."""
    spec = training.resolved
    read_only = {tool.name for tool in spec.all_tools() if tool.read_only}
    restarts = spec.environment is not None and spec.environment.kind.resettable
    shortest: dict[str, LearnedExample] = {}
    for experience in training.imitable():
        steps = _without_dead_ends(_last_trial(experience.path, restarts=restarts), read_only)
        if len(steps) < 2:
            continue
        example = LearnedExample(_as_shown(steps))
        rival = shortest.get(experience.task.id)
        if rival is None or len(example.steps) < len(rival.steps):
            shortest[experience.task.id] = example
    return dict(sorted(shortest.items()))


def _last_trial(path: Sequence[Step], *, restarts: bool) -> list[Step]:
    """Return the steps of a path's last trial, without unusable replies.

    Unless the world `restarts`, a critique takes back the answer and not the work.
    """
    steps: list[Step] = []
    for step in path:
        if step.kind == "reflection" and step.notice:
            return []  # An earlier trial made writes that this one relies on, and does not show.
        if step.kind == "critique":
            while steps[-1].kind == "answer" or (restarts and steps[-1].kind == "step"):
                steps.pop()
        elif any(call.rereads for call in step.calls):
            return []  # It would teach a tool that a prompt has only after a cut.
        elif step.kind in ("task", "step", "answer"):
            steps.append(step)
    return steps


def _without_dead_ends(steps: list[Step], read_only: Collection[str]) -> list[Step]:
    """Drop each failed step that the next does not put right, and each repeated call of a `read_only` tool."""
    kept: list[Step] = []
    for step, following in zip_longest(steps, steps[1:]):
        if _failed(step) and following and not _corrects(following, step):
            continue
        if kept and _rereads(step, kept[-1], read_only):
            continue
        kept.append(step)
    return kept


def _failed(step: Step) -> bool:
    return bool(step.calls) and all(call.failed for call in step.calls)


def _corrects(step: Step, failure: Step) -> bool:
    """Whether `step` gets the tool of `failure` to work by asking in another way."""
    tools = {call.tool for call in failure.calls}
    tried = {call.key for call in failure.calls}
    return any(call.tool in tools and call.key not in tried and not call.failed for call in step.calls)


def _rereads(step: Step, previous: Step, read_only: Collection[str]) -> bool:
    known = [(call.key, call.observation) for call in previous.calls]
    return bool(step.calls) and all(
        call.tool in read_only and (call.key, call.observation) in known for call in step.calls
    )


def _as_shown(steps: list[Step]) -> list[Step]:
    """Copy the steps with only what a prompt shows: no rewards, and nothing that a scorer or verifier said."""
    shown = []
    verdict = None
    for step in steps:
        copy = Step(step.kind, step.thought, step.calls, step.predictions, step.text)
        if step.kind == "answer":
            copy.answer = step.answer
        if step.kind != "task":
            copy.verdict = verdict  # The step's own may be about one that was dropped.
        verdict = 0 if step.surprise else step.matched_prediction
        shown.append(copy)
    return shown


def _shortened(call: Call) -> Call:
    observation = shorten(call.result, _MAX_OBSERVATION)
    return Call(call.tool, call.args, "", observation, call.failed, call.refused, call.unsure)
