"""A scripted model that does better once it is shown a worked example. Run it with a folder to `improve` there."""

import asyncio
import json
import sys
from pathlib import Path

from forestep import Agent, ScriptedModel, improve_sync
from tests.support.scripts import doubling, question_in


def learner_reply(prompt, number):
    """Without an example it can only double multiples of four."""
    has_example = prompt.count("Question: Double") > 1
    return f"Final Answer: {2 * number if has_example or number % 4 == 0 else 0}"


def learner(seen=None):
    def reply(request):
        if seen is not None:
            seen.append(request.text)
        if request.purpose == "rewrite":
            return "Double the number with care."
        return learner_reply(request.text, int(question_in(request).split()[1]))

    return ScriptedModel(reply)


if __name__ == "__main__":
    folder = Path(sys.argv[1])
    model = learner()

    async def logged(request):
        await asyncio.sleep(0.002)
        with (folder / "replies.log").open("a") as log:
            log.write(f"{request.purpose}\n")
        return await model.generate(request)

    agent = Agent(ScriptedModel(logged), strategy="act")
    improvement = improve_sync(agent, doubling(60), out=folder / "better", concurrency=1)
    print(json.dumps(improvement.to_dict()))
