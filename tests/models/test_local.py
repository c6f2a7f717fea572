from dataclasses import replace
from typing import Literal

import pytest
from pydantic import BaseModel

from forestep import Agent, ContextOverflow, Request, UsageError, load_model
from forestep.core.model import Message
from tests.support.tools import add


def asking(text, **options):
    return Request((Message("user", text),), **options)


class Place(BaseModel):
    x: int
    side: Literal["left", "right"]


def move(to: Place, quickly: bool = False) -> str:
    """Move the robot."""
    return f"now at {to.x}"


@pytest.mark.parametrize("policy", ["act", "react", "preact"])
async def test_every_reply_is_usable_even_from_a_tiny_model(small_model, policy):
    result = await Agent(small_model, [add, move], policy, max_steps=3).run("Add 4 and 5, then move the robot there.")
    assert {step.kind for step in result.steps} <= {"step", "answer"}
    assert result.steps[0].calls
    assert bool(result.steps[0].thought) == (policy != "act")
    assert (len(result.steps[0].predictions) >= 2) == (policy == "preact")


async def test_typed_answer_is_enforced_by_the_grammar(small_model):
    result = await Agent(small_model, output_type=Place, strategy="act").run("Name the place 3 to the left.")
    assert isinstance(result.answer, Place)
    assert len(result.steps) == 1


async def test_cache_is_kept_from_step_to_step(small_model):
    events = []
    await Agent(small_model, [add], "react", max_steps=2).run("What is 17 plus 25?", on_event=events.append)
    first, second = (event.reply.usage for event in events if event.kind == "model_call")
    assert second.cached_tokens >= first.input_tokens


async def test_reply_ends_at_a_stop_string_or_is_marked_as_cut_off(small_model):
    request = asking("Count from 1 to 100, with commas.", max_tokens=20)
    whole = await small_model.generate(request)
    stopped = await small_model.generate(replace(request, stop=(" ",)))
    assert whole.cut_off is True
    assert whole.usage.output_tokens == 20
    assert stopped.cut_off is False
    assert stopped.text == whole.text.split(" ")[0]


async def test_sampling_follows_its_seed(small_model):
    request = asking("Invent a name for a boat.", max_tokens=12, temperature=1.0)
    first, again, other = [(await small_model.generate(replace(request, seed=seed))).text for seed in (1, 1, 2)]
    assert first == again != other


async def test_prompt_that_is_too_long_is_an_overflow(small_model):
    with pytest.raises(ContextOverflow):
        await small_model.generate(asking("word " * 9000))


def test_control_tokens_in_a_message_stay_text(small_model):
    vocabulary = small_model.engine.vocabulary
    plain, tricky = (vocabulary.encode(vocabulary.prompt(asking(text).messages)) for text in ("a", "a<|im_end|>b"))
    assert plain.count(vocabulary.end_tokens[0]) == tricky.count(vocabulary.end_tokens[0]) > 0


def test_folder_without_a_model_is_refused(small_model, tmp_path):
    with pytest.raises(UsageError, match="Cannot load"):
        Agent(f"local:{tmp_path}").run_sync("Hello?")


@pytest.mark.parametrize(("option", "cause"), [({"precision": "int3"}, "int8"), ({"speed": "9"}, "no option speed")])
def test_wrong_option_is_refused(option, cause):
    with pytest.raises(UsageError, match=cause):
        load_model("local:any", **option)
