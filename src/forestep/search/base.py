"""What every search is, and the simplest one."""

from forestep.core.graph import Step
from forestep.core.part import Part
from forestep.episode import Episode


class Search(Part):
    """One path: each step follows the last until the trial ends."""

    name = "path"

    async def search(self, episode: Episode) -> None:
        """Grow the graph. A limit may cut this short at any point."""
        await episode.rollout(episode.root)

    def choose(self, episode: Episode) -> Step:
        """The step to report, from whatever the graph holds by now."""
        return episode.graph[-1]
