"""One folder a benchmark, with its loader, world, prompts and teacher."""

import importlib

from forestep.benchmarks.benchmark import Benchmark
from forestep.core.errors import UsageError

BENCHMARKS = ("gsm8k", "math", "blocksworld", "household", "os", "db", "ltp", "maze")
"""Each is a folder here, whose `loader.py` has a `BENCHMARK`."""


def benchmark_named(name: str) -> Benchmark:
    if name not in BENCHMARKS:
        raise UsageError(f"There is no benchmark called {name}. The benchmarks are: {', '.join(BENCHMARKS)}.")
    benchmark: Benchmark = importlib.import_module(f"{__name__}.{name}.loader").BENCHMARK
    return benchmark
