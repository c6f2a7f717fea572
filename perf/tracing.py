"""What tracing costs a step when no SDK is set up, beside a whole step with a scripted model.

python perf/tracing.py
"""

from timeit import repeat

from forestep import Agent, Call, ScriptedModel, calculator
from forestep.core import tracing
from forestep.core.model import Request

STEPS = 20
MODEL = ScriptedModel([])
CALL = Call("calculator", {"expression": "1"})
REQUEST = Request(())


def spans_of_a_step():
    with tracing.chat_span(MODEL, REQUEST, streams=False) as span:
        tracing.note_reply(span, None)
    with tracing.tool_span(CALL) as span:
        tracing.note_observation(span, "", failed=False)


def episode():
    model = ScriptedModel([Call("calculator", {"expression": str(number)}) for number in range(STEPS)])
    Agent(model, [calculator], "act", max_steps=STEPS).run_sync("Count.")


spans = min(repeat(spans_of_a_step, number=10_000)) / 10_000
step = min(repeat(episode, number=10)) / 10 / STEPS
print(f"Spans take {spans * 1e6:.1f} microseconds of a step's {step * 1e6:.0f}: {spans / step:.1%}")
