"""A user's own code. The stored runs hold digests of this source, so editing it makes them other runs."""

from pathlib import Path

from pydantic import BaseModel

from forestep import Environment, Observation, Score, Search, tool

PRICES = {"mug": 2, "jug": 6}


class Total(BaseModel):
    euros: int


@tool(read_only=True)
def price(item: str) -> int:
    """Look a price up."""
    return PRICES[item]


def price_in(prices, currency, item: str, *, api_key="") -> str:
    """Look a price up."""
    return f"{prices[item]} {currency}"


@tool(read_only=True)
def find(key: str) -> str:
    """Find an order."""
    if key.startswith("A-"):
        raise ValueError(f"There is no order {key}.")
    if key == "locked":
        raise ValueError("Access denied.")
    return "[]" if key == "nothing" else f"Found {key}."


def pay(euros: int) -> str:
    """Pay a customer."""
    with Path("paid.txt").open("a") as paid:
        paid.write(f"{euros}\n")
    return "Paid."


def preview_pay(euros: int) -> str:
    return f"It would pay {euros}."


def approve(call):
    if call.args.get("euros") == 13:
        raise RuntimeError("The approver is away.")
    return call.args.get("euros", 0) < 100 or "That is too much."


def make_tools():
    cancelled = []

    def cancel(order: int) -> str:
        """Cancel an order."""
        cancelled.append(order)
        return "Cancelled."

    @tool(read_only=True)
    def cancellations() -> list[int]:
        """List the cancelled orders."""
        return list(cancelled)

    @tool(read_only=True)
    def clock() -> str:
        """Tell the time."""
        return Path("clock.txt").read_text()

    return [cancel, cancellations, clock]


def state(tools):
    return tools["cancellations"]()


def verify(answer):
    return answer != "0" or "Nothing is free."


def evaluate(steps):
    return len(steps)


def score(answer):
    if answer == "raise":
        raise KeyError(answer)
    if answer == "return text":
        return answer
    if answer == "no score":
        return Score(None, "It cannot be told.")
    if answer == "half":
        return Score(0.5, "Only half of it.")
    return True if answer == "2" else Score(0, answer)


def answer_alone(question, history):
    return str(PRICES["mug"])


class Twice(Search):
    name = "twice"

    temperature: float = 0.7

    async def search(self, episode):
        for _ in range(2):
            first = episode.add(await episode.draft(episode.root, self.temperature), episode.root)
            await episode.take(first, branch=True)
            await episode.rollout(first, self.temperature)


class Till(Environment):
    instructions = "Say what is in the till."

    def __init__(self, task, *, euros: int = 1):
        super().__init__(task)
        self.euros = euros

    async def reset(self):
        return Observation("The till is shut.")

    async def step(self, action):
        return Observation(f"It holds {self.euros}.")

    async def submit(self, answer):
        if answer == "raise":
            raise RuntimeError("The till is stuck.")
        return Observation(f"You said {answer}.", done=True, success=answer == str(self.euros))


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
        return Observation(f"Floor {self.floor}.", done, self.floor / self.height, admissible=["down", "up"])
