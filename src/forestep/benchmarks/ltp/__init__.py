"""AgentBench's lateral-thinking puzzles.

Beside the differences from upstream that docs/benchmarks.md lists: the prompts are in the puzzle's language, and the
question is the reply's action, not its first line. An unreadable reply costs a round, and four in a row end the game.
A game also ends once every point is found. Blank lines are not points.
"""
