"""An airline's desk, whose model does what each message names and then repeats the last result that it can see."""

import re

from forestep import Agent, Call, RunContext, ScriptedModel, ServiceError, tool


class Desk:
    """`look` gives a code that no message holds, `bag N` adds bags, and `recall` says the last code in the prompt."""

    def __init__(self):
        self.bags = []
        self.contexts = []
        self.requests = []
        self.is_down_after_a_write = False

    def agent(self, **options):
        model = ScriptedModel(self.reply, native_tools=True)
        return Agent(model, [self.look_up, self.add_bags], "act", **options)

    @tool(read_only=True)
    def look_up(self, context: RunContext) -> str:
        """Find the customer's booking."""
        self.contexts.append(context)
        return f"code-{len(self.contexts)}"

    def add_bags(self, count: int, context: RunContext, size: str = "small") -> str:
        """Add bags to the booking."""
        self.contexts.append(context)
        self.bags.append((context.deps.get("customer"), count))
        return "added"

    def reply(self, request):
        self.requests.append(request)
        last = request.messages[-1]
        if last.role == "tool":
            return ServiceError("Down.") if self.is_down_after_a_write else "Final Answer: Done."
        said = last.content.rpartition("\n\n")[2]
        if "look" in said:
            return Call("look_up", {})
        if counts := re.findall(r"bag (\d+)", said):
            return [Call("add_bags", {"count": int(count)}) for count in counts]
        codes = re.findall(r"code-\d+", request.text)
        return f"Final Answer: {codes[-1] if codes else 'Unknown.'}"


def approving(result, verdict=True):
    return {call.id: verdict for call in result.pending}
