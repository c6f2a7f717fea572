"""The tools of tau2-bench's retail domain, each episode with a database of its own."""

from tau2.domains.retail.environment import get_environment

from forestep import tool


def make_tools():
    shop = get_environment().tools
    tools = [tool(function, read_only=not shop.tool_mutates_state(name)) for name, function in shop.tools.items()]
    return tools, shop.db
