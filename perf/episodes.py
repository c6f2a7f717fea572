"""Does an evaluation scale? 20,000 scripted episodes should take at most 12 times as long as 2,000, in under 500 MB.

python perf/episodes.py
"""

import json
import resource
import subprocess
import sys
import time

from forestep import Agent, Request, ScriptedModel, evaluate_sync, tool


@tool(read_only=True)
def double(number: int) -> int:
    """Double a number."""
    return 2 * number


def reply(request: Request) -> str:
    label, number = request.messages[-1].content.split()[-2:]
    return f"Final Answer: {number}" if label == "Observation:" else f"Action: double({number})"


def measure(episodes: int) -> dict[str, float]:
    agent = Agent(ScriptedModel(reply), [double], "preact")
    evaluate_sync(agent, [("Double 1", 2)], "react,preact")  # Imports would flatter the ratio.
    started = time.perf_counter()
    report = evaluate_sync(agent, [(f"Double {n}", 2 * n) for n in range(episodes // 2)], "react,preact")
    seconds = time.perf_counter() - started
    if sum(row.solved for row in report.results) != episodes:
        raise SystemExit(f"Not every episode was solved: {report.warnings}")
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * (1 if sys.platform == "darwin" else 1024)
    return {"seconds": seconds, "megabytes": peak / 1e6}


def main() -> None:
    small, large = (json.loads(subprocess.check_output([sys.executable, __file__, size])) for size in ("2000", "20000"))
    ratio = large["seconds"] / small["seconds"]
    print(f" 2,000 episodes: {small['seconds']:5.1f} s, {small['megabytes']:.0f} MB")
    print(f"20,000 episodes: {large['seconds']:5.1f} s, {large['megabytes']:.0f} MB, {ratio:.1f} times as long")
    sys.exit(not (ratio <= 12 and large["megabytes"] < 500))


if __name__ == "__main__":
    print(json.dumps(measure(int(sys.argv[1])))) if sys.argv[1:] else main()
