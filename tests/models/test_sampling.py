"""Choosing tokens in a batch, and reading a reply while it is written."""

import torch
from hypothesis import given
from hypothesis import strategies as st

from forestep.models.local.jobs import ReplyText
from forestep.models.local.sampling import TOP_K, TOP_P, TokenChoice, choose, random_generator


def drawn_alone(logits, temperature, seed):
    top_logits, top_tokens = logits.topk(TOP_K)
    probabilities = (top_logits / temperature).softmax(0)
    probabilities[probabilities.cumsum(0) - probabilities >= TOP_P] = 0
    return int(top_tokens[torch.multinomial(probabilities, 1, generator=random_generator(seed))])


def test_a_seed_draws_in_a_batch_what_it_draws_alone():
    logits = torch.randn(200, 300, generator=random_generator(0))
    temperatures = [0, 0.3, 1.0, 2.0] * 50
    choices = [TokenChoice(logits[seed], None, temperatures[seed], random_generator(seed)) for seed in range(200)]
    for seed, token in enumerate(choose(choices, 300)):
        if temperatures[seed]:
            assert token == drawn_alone(logits[seed], temperatures[seed], seed)
        else:
            assert token == logits[seed].argmax()


def test_each_row_of_a_batch_is_held_to_its_own_grammar(small_model):
    vocabulary = small_model.engine.vocabulary
    logits = torch.zeros(vocabulary.width)
    logits[vocabulary.encode("free")[0]] = 9
    matchers = [vocabulary.matcher('start: "7"'), None, vocabulary.matcher('start: "x"')]
    choices = [TokenChoice(logits, matcher, heat, random_generator(0)) for heat in (0, 0.1) for matcher in matchers]
    tokens = choose(choices[:3], vocabulary.width) + choose(choices[3:], vocabulary.width)
    assert [vocabulary.decode([token]) for token in tokens] == ["7", "free", "x"] * 2


@given(text=st.text("ab \né語🌲", max_size=40), stop=st.text("ab\n語", min_size=1, max_size=3))
def test_text_and_stop_strings_are_found_from_the_latest_tokens_alone(small_model, text, stop):
    vocabulary = small_model.engine.vocabulary
    lengths = [0]
    written = ReplyText(lambda tokens: lengths.append(len(tokens)) or vocabulary.decode(tokens), [stop])
    tokens = vocabulary.encode(text)
    for count, token in enumerate(tokens, 1):
        written.extend([token])
        assert written.text == vocabulary.decode(tokens[:count]).rstrip("\ufffd")
        assert written.has_stop == (stop in written.text)
        if written.has_stop:
            break
    assert max(lengths) <= 8
