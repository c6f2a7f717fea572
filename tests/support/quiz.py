"""Agents whose instructions decide which tasks they get wrong, as an edited prompt would."""

import re

from forestep import Agent, ScriptedModel, ServiceError, evaluate_sync
from tests.support.scripts import question_in


def quiz(count=10):
    tasks = []
    for number in range(1, count + 1):
        topic = "odd" if number % 2 else "even"
        tasks.append({"id": f"q{number}", "question": f"Say {number}", "answer": str(number), "topic": topic})
    return tasks


def reply(request):
    number = int(question_in(request).split()[1])
    if number in _numbers_after("Down", request.text):
        return ServiceError("Down.")
    if number in _numbers_after("Miss", request.text):
        return "Final Answer: 0"
    return f"Final Answer: {number}"


def _numbers_after(word, text):
    return [int(number) for number in re.search(rf"{word}:([\d ]*)\.", text)[1].split()]


def missing(*misses, down=(), model="scripted", **options):
    """An agent that gets these tasks wrong, and whose service fails on those in `down`."""
    instructions = f"Miss: {' '.join(map(str, misses))}.\nDown: {' '.join(map(str, down))}."
    return Agent(ScriptedModel(reply, name=model), instructions=instructions, strategy="react", **options)


def take_quiz(agents, folder=None, count=10, **options):
    return evaluate_sync(agents, quiz(count), out=folder, **options)
