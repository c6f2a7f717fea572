"""ALFWorld: household chores as text games, each in a process of its own.

Beside the differences from upstream that docs/benchmarks.md lists: the goal comes before the room, and tasks cycle
through the six kinds of chore, so that `--limit` samples each. The training games are those that ALFWorld marks as
solvable in `valid_seen` (140) and `valid_train` (200). A goal's wording may recur in the tests, but no room does.
"""
