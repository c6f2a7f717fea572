"""One module a benchmark: upstream's files in, tasks and a scorer out."""

from forestep.benchmarks import blocksworld, gsm8k, math
from forestep.benchmarks.benchmark import Benchmark
from forestep.core.errors import UsageError

BENCHMARKS: dict[str, Benchmark] = {
    each.name: each for each in (gsm8k.BENCHMARK, math.BENCHMARK, blocksworld.BENCHMARK)
}


def benchmark_named(name: str) -> Benchmark:
    if name not in BENCHMARKS:
        raise UsageError(f"There is no benchmark called {name}. The benchmarks are: {', '.join(BENCHMARKS)}.")
    return BENCHMARKS[name]
