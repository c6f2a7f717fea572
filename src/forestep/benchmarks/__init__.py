"""One module a benchmark: upstream's files in, tasks and a scorer out."""

import importlib

from forestep.benchmarks.benchmark import Benchmark
from forestep.core.errors import UsageError

BENCHMARKS = ("gsm8k", "math", "blocksworld", "household", "os", "db", "ltp", "maze")
"""Each is a module here, with a `BENCHMARK`."""


def benchmark_named(name: str) -> Benchmark:
    if name not in BENCHMARKS:
        raise UsageError(f"There is no benchmark called {name}. The benchmarks are: {', '.join(BENCHMARKS)}.")
    benchmark: Benchmark = importlib.import_module(f"{__name__}.{name}").BENCHMARK
    return benchmark
