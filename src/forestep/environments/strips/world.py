"""A STRIPS problem as an environment."""

import copy
from collections.abc import Mapping
from dataclasses import replace
from typing import Literal, Self

from forestep.core.environment import Briefing, Environment, Observation, Predict
from forestep.core.graph import Call
from forestep.core.prompts import render
from forestep.core.task import Task
from forestep.environments.strips.demonstrations import Demonstrations
from forestep.environments.strips.problem import Atom, Problem, State

_NO_SUCH_ACTION = "there is no such action"


class Planning(Environment):
    """One planning problem. The reward is the share of the goal's facts that are met, and the answer is the plan.

    Args:
        world: What gives the next state: the true `simulator`, or, as in RAP, the `model`. Legal actions and the
            goal test are then read from the model's prediction, and only the scorer consults the simulator.
    """

    takes_answer = False
    cot_instructions = ""

    def __init__(
        self,
        task: Task,
        problems: Mapping[str, Problem],
        demonstrations: Demonstrations,
        *,
        world: Literal["simulator", "model"] = "simulator",
    ) -> None:
        super().__init__(task)
        self.problem = problems[task.id]
        self.wording = demonstrations.wording
        self._rules = self.wording.rules(self.problem)
        self._demonstrations = demonstrations
        self._model_is_world = world == "model"
        self.instructions = render("environments/strips/prompts/plan_stepwise", rules=self._rules)
        self.cot_instructions = render("environments/strips/prompts/plan_whole", rules=self._rules)
        self.examples = demonstrations.transcripts
        self.cot_examples = demonstrations.solutions
        self.most_calls = 1 if self._model_is_world else 0
        self.most_actions = self.wording.most_actions(self.problem, any_state=self._model_is_world)

    def on_predictor(self, predict: Predict) -> None:
        self._predict = predict

    async def reset(self) -> Observation:
        self._state = self.problem.start
        self._plan: tuple[Atom, ...] = ()
        return self._observe("")

    async def step(self, action: Call) -> Observation:
        chosen = self.wording.read_action(str(action), self.problem)
        if chosen is None:
            return self._observe(f"Nothing happens: {_NO_SUCH_ACTION}.", failed=True)
        if obstacle := self._obstacle(self._state, chosen):
            return self._observe(f"Nothing happens: {obstacle}.", failed=True)
        if self._model_is_world:
            so_far = [replace(action, observation=self.wording.facts(self._state))]  # Only the state counts.
            predicted = await self._predict(so_far, Call.of_command(self.wording.action(chosen)))
            if predicted.failed:
                return self._observe("Nothing happens: the model expects the action to fail.", failed=True)
            self._state = self._read_state(predicted.text)
        else:
            self._state = self.problem.after(self._state, chosen)
        self._plan += (chosen,)
        return self._observe(self.wording.facts(self._state))

    async def submit(self, answer: str) -> Observation:
        fault = self.fault_in(answer)
        return Observation(fault or "", done=True, success=fault is None)

    async def fork(self) -> Self:
        return copy.copy(self)

    async def preview(self, action: Call) -> Observation:
        return await copy.copy(self).step(action)

    def read_outcome(self, text: str) -> Observation:
        state = self._read_state(text)
        return self._observation_of(state) if state else Observation(text, failed=True)

    def briefing(self) -> Briefing:
        shown = self._demonstrations
        task = self.wording.task(self.problem, self._state)
        return Briefing(self._rules, task, shown.plans(len(self._plan)), shown.ratings, shown.outcomes)

    def abridge(self, text: str) -> str:
        return self.wording.abridge(text)

    def fault_in(self, answer: str) -> str | None:
        """Return why a written plan fails on the true simulator, or None if it works."""
        plan = self.wording.read_plan(answer, self.problem)
        states = self.problem.states(plan)
        if len(states) <= len(plan):
            action = plan[len(states) - 1]
            return f"Action {len(states)}, {self.wording.action(action)}, fails: {self._obstacle(states[-1], action)}."
        if unmet := self.problem.goal.unmet(states[-1]):
            return f"After the plan's {len(plan)} actions, the goal still needs: {self.wording.literals(unmet)}."
        return None

    def _obstacle(self, state: State, action: Atom) -> str | None:
        if not self.problem.is_action(action):
            return _NO_SUCH_ACTION
        unmet = self.problem.obstacles(state, action)
        return f"it needs {self.wording.literals(unmet)}" if unmet else None

    def _observe(self, text: str, *, failed: bool = False) -> Observation:
        observation = self._observation_of(self._state)
        answer = (self.wording.plan(self._plan) or "No action is needed.") if observation.done else None
        return replace(observation, text=text, answer=answer, failed=failed)

    def _observation_of(self, state: State) -> Observation:
        progress = self.problem.progress(state)
        admissible = [self.wording.action(action) for action in self.problem.actions(state)]
        return Observation(self.wording.facts(state), progress == 1, progress, admissible=admissible, state=state)

    def _read_state(self, text: str) -> State:
        facts = self.wording.read_state(text)
        return frozenset(fact for fact in facts if set(fact[1:]).issubset(self.problem.objects))


def true_simulator(answer: str | None, environment: Planning) -> bool:
    """Score a plan on the real simulator, whichever world the search believed in."""
    return answer is not None and environment.fault_in(answer) is None
