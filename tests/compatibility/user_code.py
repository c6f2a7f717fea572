"""A user's own code. The stored runs hold digests of this source, so editing it makes them other runs."""

from forestep import Environment, Observation, tool


@tool(read_only=True)
def double(number: int) -> int:
    """Double a number."""
    return 2 * number


def verify(answer):
    return answer != "0" or "Zero is too small."


def score(answer, expected):
    return answer == expected


class Stairs(Environment):
    takes_answer = False

    def __init__(self, task, *, height: int = 2):
        super().__init__(task)
        self.height = height

    async def reset(self):
        self.floor = 0
        return self.look()

    async def step(self, action):
        self.floor += 1 if action.command == "up" else -1
        return self.look()

    def look(self):
        done = self.floor in (-1, self.height)
        reward = self.floor / self.height
        return Observation(f"Floor {self.floor}.", done, reward, admissible=["down", "up"], state=self.floor)
