"""From a stored episode to what a model should learn: each prompt of its path, with the reply to it."""

from collections.abc import AsyncIterator, Iterable, Iterator, Sequence
from contextlib import asynccontextmanager
from dataclasses import dataclass, replace
from functools import partial

from forestep.agent.resolve import ResolvedAgent
from forestep.core.environment import Environment
from forestep.core.errors import UsageError
from forestep.core.graph import Step
from forestep.core.model import Message, Reply, Request
from forestep.core.personal import Rewrite, StandIns, details_hider
from forestep.core.task import Task
from forestep.eot.graph_view import GraphView, ViewRules, whole_texts
from forestep.eot.training.examples import view_before
from forestep.learning.method import Experience, Training
from forestep.policy.formats.compact import CompactDialogue
from forestep.policy.formats.dialogue import Dialogue
from forestep.policy.policies import Act, Policy, ReAct
from forestep.policy.prompter import choose_dialogue
from forestep.policy.truncation import Builder, Truncation
from forestep.runs.journal import Journal


@dataclass(frozen=True)
class TrainingTurn:
    """A prompt, and the reply that the model should learn to give."""

    request: Request
    reply: Message
    cue: str = ""
    """For the predictor: the start of the reply, which is given to the model and not learned."""
    is_surprise: bool = False
    """Whether the model once expected another reply, and acted on that."""
    step: int = 0
    """The id of the step that the reply writes, where it writes one."""
    view: GraphView | None = None
    """The search's graph, where the agent has a context. The request does not show it yet."""


def successes(training: Training) -> list[Experience]:
    """Return the successful episodes, in an order that does not depend on which finished first."""
    return sorted(training.imitable(), key=lambda experience: (experience.task.id, experience.outcome.repeat))


def learnable_policy(policy: Policy, experiences: Sequence[Experience]) -> Policy:
    """Return the policy, or a simpler one if it writes what no episode shows. Known solutions have no thoughts."""
    steps: list[Step] = []
    for experience in experiences:
        steps += experience.path
    if policy.takes_actions and policy.thinks and not any(step.thought for step in steps):
        return Act()
    if policy.predicts and not any(step.predictions for step in steps):
        return ReAct()
    return policy


@asynccontextmanager
async def world_of(agent: ResolvedAgent, task: Task) -> AsyncIterator[Environment]:
    """Give a task's environment, to ask it about itself. It is reset, since it may name its actions only then."""
    environment = agent.make_environment(task, Journal())
    environment.ask = _refuse_to_ask
    try:
        await environment.reset()
        yield environment
    finally:
        await environment.close()


async def dialogue_for(agent: ResolvedAgent, policy: Policy, task: Task) -> Dialogue:
    """Return the dialogue that an episode of this task would use."""
    async with world_of(agent, task) as environment:
        setup = agent.prompt.within(environment, policy)
        briefed = environment.briefing() is not None
    return choose_dialogue(
        policy, setup, agent.model.abilities, native=agent.settings.tool_calls != "text", briefed=briefed
    )


async def _refuse_to_ask(request: Request) -> Reply:
    raise UsageError("This environment asks the model as it is reset, so its prompts cannot be rebuilt to train on.")


def turns_to_learn(
    training: Training, dialogue: Dialogue, experience: Experience, rules: ViewRules | None = None
) -> list[TrainingTurn]:
    """Return the turns that teach an episode's steps. With `rules`, each has the graph as the search would show it."""
    episode = list(turns(dialogue, experience.path))
    if rules is None:
        return with_details_hidden(training, experience.task, episode)
    graph = experience.graph
    hide = _hider(training, experience.task, episode, whole_texts(graph))
    rules = replace(rules, rewrite=hide)
    return [replace(_hidden(turn, hide), view=view_before(graph[turn.step], graph, rules)) for turn in episode]


def with_details_hidden(training: Training, task: Task, episode: list[TrainingTurn]) -> list[TrainingTurn]:
    """Return a task's turns with made-up contact and payment details. A model would recite the real ones."""
    hide = _hider(training, task, episode)
    return [_hidden(turn, hide) for turn in episode]


def _hider(training: Training, task: Task, episode: list[TrainingTurn], other_texts: Iterable[str] = ()) -> Rewrite:
    if training.suite.benchmark:
        return str
    texts = []
    for turn in episode:
        for message in (*turn.request.messages, turn.reply):
            texts += [message.content, *(call.arguments for call in message.calls)]
    return details_hider(dict.fromkeys([*texts, *other_texts]), StandIns(task.id), own=training.own_texts)


def _hidden(turn: TrainingTurn, hide: Rewrite) -> TrainingTurn:
    request = replace(turn.request, messages=tuple(_rewritten(message, hide) for message in turn.request.messages))
    return replace(turn, request=request, reply=_rewritten(turn.reply, hide), cue=hide(turn.cue))


def _rewritten(message: Message, rewrite: Rewrite) -> Message:
    calls = tuple(replace(call, arguments=rewrite(call.arguments)) for call in message.calls)
    return replace(message, content=rewrite(message.content), calls=calls)


def turns(dialogue: Dialogue, stored_path: list[Step]) -> Iterator[TrainingTurn]:
    """Yield a turn for each step of the path that is worth learning."""
    path = as_policy_would_write(dialogue, stored_path)
    for index, step in enumerate(path):
        rereads = any(call.rereads for call in step.calls)
        if rereads and not dialogue.with_reader:  # The learner could not read on, so the rest would be unfounded.
            return
        if _is_worth_learning(step, path[index + 1 :]):
            shown = (rereads and dialogue.with_reader) or dialogue.for_path(path[:index])
            request = as_sent(shown, path[:index], partial(shown.request, path[:index]))
            yield TrainingTurn(request, shown.as_reply(step), step=step.id)


def as_sent(dialogue: Dialogue, path: list[Step], build: Builder) -> Request:
    """Return a request about a path, within the environment's limit on words."""
    return build(Truncation().within(dialogue.setup.rules.prompt_words, path, build))


def _is_worth_learning(step: Step, later: list[Step]) -> bool:
    """Whether to imitate a step. A mistake is not, but it stays in later prompts so that the recovery is learned."""
    if step.kind not in ("step", "answer") or step.forced:
        return False
    was_criticised = bool(later) and later[0].kind in ("critique", "reflection")
    return not was_criticised and not any(call.failed for call in step.calls)


def as_policy_would_write(dialogue: Dialogue, path: list[Step]) -> list[Step]:
    """Recast a path in the learner's form. A teacher may have had another policy, or made several calls at once."""
    policy = dialogue.policy
    if not policy.takes_actions and any(step.calls for step in path):
        return [path[0], _as_solution(path)]
    steps: list[Step] = []
    places = []
    for stored in path:
        places.append(len(steps))
        if stored.kind != "rejected":  # It changed nothing.
            steps += _recast(dialogue, stored)
        if summary := stored.summary:
            moved = replace(summary, end=places[summary.end], kept=tuple(places[depth] for depth in summary.kept))
            steps[-1] = replace(steps[-1], summary=moved, depth=len(steps) - 1)
    return steps


def _recast(dialogue: Dialogue, stored: Step) -> list[Step]:
    step = replace(stored, raw=None, summary=None)
    if not dialogue.policy.thinks:
        step.thought = ""
    if not dialogue.policy.predicts:
        step.predictions = []
        step.verdict = None
    return _within_grammar(step) if isinstance(dialogue, CompactDialogue) else [step]


def _within_grammar(step: Step) -> list[Step]:
    """Split a step to fit the compact grammar, which allows one line of thought and one call for each."""
    step = replace(step, thought=step.thought.replace("\n", " "))
    if len(step.calls) < 2:
        return [step]
    return [replace(step, calls=[call]) for call in step.calls]


def _as_solution(path: list[Step]) -> Step:
    """Write a path of actions as one chain of thought."""
    lines = []
    for step in path:
        lines += [f"{call} {call.result}" for call in step.calls]
    return Step("answer", thought="\n".join(lines), answer=path[-1].answer)
