"""Programs that use the stored adapter and encoders, and the tiny random model that those were trained for."""

import asyncio
import random
from array import array

import tokenizers
import torch
import transformers

from forestep import Agent, Message, Request, evaluate_sync, load_model
from tests.compatibility.format_3.project import shop

FLATS = [{"question": f"Reach flat {number}."} for number in range(8)]


def save_model(folder):
    """Write a model that reads bytes. Its weights come from Python's generator, which is the same everywhere."""
    tokens = ["<unk>", "<s>", "</s>", *sorted(tokenizers.pre_tokenizers.ByteLevel.alphabet())]
    tokenizer = tokenizers.Tokenizer(tokenizers.models.BPE({token: id for id, token in enumerate(tokens)}, []))
    tokenizer.pre_tokenizer = tokenizers.pre_tokenizers.ByteLevel(add_prefix_space=False)
    tokenizer.decoder = tokenizers.decoders.ByteLevel()
    transformers.PreTrainedTokenizerFast(tokenizer_object=tokenizer, eos_token="</s>").save_pretrained(folder)
    config = transformers.LlamaConfig(
        vocab_size=len(tokens),
        hidden_size=16,
        intermediate_size=32,
        num_hidden_layers=1,
        num_attention_heads=2,
        max_position_embeddings=4096,
    )
    network = transformers.LlamaForCausalLM(config)
    for name, weights in network.named_parameters():
        if weights.dim() == 2:
            generator = random.Random(name)
            weights.data = torch.tensor([generator.random() - 0.5 for _ in range(weights.numel())]).view_as(weights)
    network.save_pretrained(folder)


def climber(strategy, **options):
    model = load_model("local:./tiny", precision="float32", cache_gb=0.05)
    return Agent(model, strategy=strategy, environment=shop.Stairs, **options)


def logprobs(**options):
    request = Request((Message("user", "Floor 0."),), continuations=("up", "down"))
    return list(asyncio.run(climber("act", **options).model.score(request)).logprobs)


def soft_tokens():
    """Every number of every token that the encoder puts in the last prompt of one search."""
    events = []
    climber("act+bfs:width=2+eot", encoder="encoder").run_sync("Reach flat 9.", on_event=events.append)
    last = [event.request for event in events if event.kind == "model_call"][-1]
    return list(array("f", b"".join(last.soft)))


def values():
    """What the learned evaluator of `tuned.yaml` makes of each step."""
    result = Agent.from_file("tuned.yaml").run_sync("Reach flat 9.")
    return [step.value for step in result.graph]


def trained_variants(on_episode=None):
    agents = {
        "adapter": climber("act+bfs:width=1:evaluator=logprob", adapter="adapter"),
        "encoder": climber("act+bfs:width=1+eot", encoder="encoder"),
    }
    return evaluate_sync(agents, FLATS[:1], out="trained", on_episode=on_episode)
