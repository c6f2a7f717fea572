"""Language models: one module per provider, and `local/` for the embedded engine."""

import importlib
import os
from collections.abc import Callable
from typing import Any

from forestep.core.errors import UsageError
from forestep.core.model import Model
from forestep.core.options import typed_options
from forestep.core.temperature import as_temperature

EMBEDDED = "local:HuggingFaceTB/SmolLM2-1.7B-Instruct"

_PROVIDERS = {
    "local": ("forestep.models.local", "LocalModel"),
    "openai": ("forestep.models.openai", "OpenAIModel"),
    "anthropic": ("forestep.models.anthropic", "AnthropicModel"),
    "gemini": ("forestep.models.gemini", "GeminiModel"),
    "ollama": ("forestep.models.ollama", "OllamaModel"),
    "vllm": ("forestep.models.vllm", "VLLMModel"),
}


def load_model(model: str | Model | None = None, /, **options: Any) -> Model:
    """The model for `provider:name`. Without one it is `FORESTEP_MODEL`, or else the embedded model."""
    if isinstance(model, Model):
        return model
    spec = model or os.environ.get("FORESTEP_MODEL") or EMBEDDED
    provider, _, name = str(spec).partition(":")
    if provider not in _PROVIDERS or not name:
        raise UsageError(f"{spec!r} is not a model. Write PROVIDER:NAME, with one of: {', '.join(_PROVIDERS)}.")
    module, class_name = _PROVIDERS[provider]
    backend: Callable[..., Model] = getattr(importlib.import_module(module), class_name)
    temperature = as_temperature(options.pop("temperature", None))  # Every provider takes it.
    loaded = backend(name, **typed_options(backend, options, f"{provider}:"))
    loaded.temperature = temperature
    return loaded
