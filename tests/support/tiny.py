"""A language model so small that tests can train through it many times. Its weights are random."""

import peft
import torch
import transformers

DEVICE = "cuda" if torch.cuda.is_available() else "cpu"


def save_tiny_model(folder, tokenizer, seed=0):
    torch.manual_seed(seed)
    config = transformers.LlamaConfig(
        vocab_size=len(tokenizer),
        hidden_size=32,
        intermediate_size=64,
        num_hidden_layers=2,
        num_attention_heads=4,
        initializer_range=0.2,
        eos_token_id=2,
        max_position_embeddings=4096,
    )
    transformers.LlamaForCausalLM(config).save_pretrained(folder)
    tokenizer.save_pretrained(folder)
    return f"local:{folder}"


def save_random_adapter(model, folder, **changes):
    """As another tool would make it, for the model or for one whose config has these changes."""
    torch.manual_seed(0)
    config = transformers.AutoConfig.from_pretrained(model.removeprefix("local:"), **changes)
    lora = peft.LoraConfig(r=2, target_modules=["v_proj"], init_lora_weights=False, use_rslora=True)
    tuned = peft.get_peft_model(transformers.LlamaForCausalLM(config), lora)
    tuned.save_pretrained(folder, save_embedding_layers=False)
