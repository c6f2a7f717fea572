"""AgentBench's tasks for a bash shell.

Beside the differences from upstream that docs/benchmarks.md lists: the agent has a `bash` tool and a final answer, in
place of `Act: bash`, `answer(...)` and `finish`. A command runs until it ends or its time is up, where upstream stops
reading after 5 silent seconds. A shell that exits is replaced, and the Python checkers run outside the sandbox.
"""
