"""An agent whose tool comes from `make_tools`. Run with e1aa443, this printed `own_tools_pause.json`."""

from pathlib import Path

from forestep import Agent, Call, ScriptedModel


def make_tools(task):
    def add_bag(kilos: int) -> str:
        """Add a bag."""
        with Path("bags").open("a") as file:
            print(kilos, file=file)
        return "added"

    return [add_bag]


def airline(replies):
    return Agent(ScriptedModel(replies), make_tools=make_tools, strategy="act", approve="pause")


if __name__ == "__main__":
    agent = airline([Call("add_bag", {"kilos": kilos}) for kilos in (5, 5, 7)])
    result = agent.run_sync("Add my bags.")
    for verdict in ("Too soon.", True):
        result = agent.resume_sync(result, {result.pending[0].id: verdict})
    print(result.to_json())
