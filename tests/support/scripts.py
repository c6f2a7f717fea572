"""Scripted models and small worlds that several tests share."""

import re

from forestep import Environment, Observation, ScriptedModel


def since_user_spoke(request):
    """The text from the user's latest labelled message on. Where none has a label, from the user's first message."""
    _, *labelled = re.split(r"^(?:Question|User): ", request.text, flags=re.MULTILINE)
    if labelled:
        return labelled[-1]
    start = [message.role for message in request.messages].index("user")
    return "\n".join(message.content for message in request.messages[start:])


def question_in(request):
    return since_user_spoke(request).splitlines()[0]


def doubler(wrong=lambda number, request: False):
    """Answers "Double N" with one call to `add`, and is off by one where `wrong` says so."""

    def reply(request):
        number = int(question_in(request).split()[1])
        last = request.messages[-1].content
        if last.startswith("Observation: "):
            return f"Final Answer: {int(last.split()[1]) + wrong(number, request)}"
        return f"Action: add({number}, {number})"

    return ScriptedModel(reply)


def doubling(count):
    return [(f"Double {number}", 2 * number) for number in range(1, count + 1)]


class Corridor(Environment):
    """Walk to the door. Walking left from the start ends the trial."""

    takes_answer = False

    def __init__(self, task, *, length: int = 2):
        super().__init__(task)
        self.length = length

    async def reset(self):
        self.place = 0
        return self.look()

    async def step(self, action):
        self.place += 1 if action.command == "right" else -1
        return self.look()

    def look(self):
        done = self.place in (-1, self.length)
        return Observation(
            f"At {self.place}.", done, self.place / self.length, admissible=["left", "right"], state=self.place
        )
