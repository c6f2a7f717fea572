"""Scoring a lateral-thinking game by PreAct's normalised game progress."""

import re
from collections.abc import Iterable

from forestep.core.graph import Step
from forestep.core.task import Task
from forestep.models.session import ModelSession
from forestep.scoring.score import Score
from forestep.scoring.scorers import Scorer
from forestep.search.episode import Episode

MAX_REFUSALS = 3
_REFUSAL = re.compile(
    r"\bI(?: can ?not| can't| won't| will not| am (?:unable|not able) to|'m (?:unable|not able) to| must decline to)"
    r"(?: \w+)? (?:assist|help|continue|engage|participate|play|comply|provide|discuss|fulfill?|do that)"
    r"|\bI(?:'m| am) not comfortable|我(?:无法|不能|不会|不便).{0,4}(?:协助|帮助|继续|参与|提供|讨论|回答|满足)",
    re.IGNORECASE,
)


class GameProgress(Scorer):
    """The share of the key points that were uncovered. A game that the player keeps refusing is not scored."""

    name = "normalised game progress"

    def check(self, task: Task) -> None:
        """Accept any task, since no expected answer is compared."""

    async def score(self, task: Task, episode: Episode, last: Step, judge: ModelSession) -> Score:
        progress = max((step.reward or 0.0 for step in episode.trial(last)), default=0.0)
        if _keeps_refusing(episode.trial(last)):
            warning = f"The player refused {MAX_REFUSALS} times in a row, so the game is left out of the score."
            return Score(None, extracted=f"progress {progress:.0%}", warning=warning)
        return Score(progress, extracted=f"progress {progress:.0%}")


def _keeps_refusing(steps: Iterable[Step]) -> bool:
    in_a_row = 0
    for step in steps:
        in_a_row = in_a_row + 1 if _refuses(step) else 0
        if in_a_row == MAX_REFUSALS:
            return True
    return False


def _refuses(step: Step) -> bool:
    reply = step.text if step.kind == "rejected" else " ".join(map(str, step.calls))
    return _REFUSAL.search(reply.replace("\u2019", "'")) is not None
