"""An agent whose tool's notes c111a63 left out, and whose first call it could not read.

Run with that release, this printed `noted_tool_pause.json`.
"""

from pathlib import Path

from forestep import Agent, Call, ScriptedModel

DOCSTRING = """Add a bag.

:param kilos: Its weight.

{note}

:raises ValueError: If the flight has left.
"""


def airline(replies, note="Skis count as a bag."):
    def add_bag(kilos: int) -> str:
        with Path("bags").open("a") as file:
            print(kilos, file=file)
        return "added"

    add_bag.__doc__ = DOCSTRING.format(note=note)
    return Agent(ScriptedModel(replies), [add_bag], "act", approve="pause")


if __name__ == "__main__":
    in_markup = "I add one.\n<tool_call><function=add_bag><parameter=kilos>4</parameter></function></tool_call>"
    agent = airline([in_markup, Call("add_bag", {"kilos": 5}), Call("add_bag", {"kilos": 7})])
    result = agent.run_sync("Add my bags.")
    print(agent.resume_sync(result, {result.pending[0].id: True}).to_json())
