"""One folder a benchmark, each laid out alike.

`loader.py` reads upstream's files into a suite, and `world.py` is what the agent acts in. Beside them are the prompts,
and a `scorer.py` or a `teacher.py` where the benchmark has its own.
"""
