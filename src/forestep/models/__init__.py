"""Language models: one module per provider, and `local/` for the embedded engine."""

import importlib
import os
from collections.abc import Callable, Collection, Hashable
from pathlib import Path
from typing import Any
from weakref import WeakKeyDictionary, WeakSet

from forestep.core.errors import UsageError
from forestep.core.model import Model
from forestep.core.options import as_temperature, typed_options

EMBEDDED = "local:ibm-granite/granite-3.3-2b-instruct"

_PROVIDERS = {
    "local": ("forestep.models.local", "LocalModel"),
    "openai": ("forestep.models.openai", "OpenAIModel"),
    "anthropic": ("forestep.models.anthropic", "AnthropicModel"),
    "gemini": ("forestep.models.gemini", "GeminiModel"),
    "ollama": ("forestep.models.ollama", "OllamaModel"),
    "vllm": ("forestep.models.vllm", "VLLMModel"),
    "bedrock": ("forestep.models.bridge.bedrock", "BedrockModel"),
    "vertex": ("forestep.models.bridge.vertex", "VertexModel"),
    "pydantic-ai": ("forestep.models.bridge.model", "BridgedModel"),
}
_loaded: WeakKeyDictionary[Model, tuple[str, dict[str, Any]]] = WeakKeyDictionary()
_unnamed: WeakSet[Model] = WeakSet()
"""The embedded models that were loaded only because no model was named."""


def load_model(model: str | Model | None = None, /, **options: Any) -> Model:
    """Return the model for `provider:name`. The default is `FORESTEP_MODEL`, or else the embedded model."""
    if isinstance(model, Model):
        return model
    spec = model or default_model()
    provider, name = split_model(spec)
    module, class_name = _PROVIDERS[provider]
    backend: Callable[..., Model] = getattr(importlib.import_module(module), class_name)
    temperature = as_temperature(options.pop("temperature", None))  # Every provider takes it.
    typed = typed_options(backend, options, f"{provider}:")
    loaded = backend(name, **typed)
    loaded.temperature = temperature
    if temperature is not None:
        typed["temperature"] = temperature
    _loaded[loaded] = (spec, typed)
    if not model and not os.environ.get("FORESTEP_MODEL"):
        _unnamed.add(loaded)
    return loaded


def require_named_model(model: Model, stored_names: Collection[str], folder: Path) -> None:
    """Refuse to add the default model to work that only other models made, since `--model` may have been forgotten."""
    is_unnamed = isinstance(model, Hashable) and model in _unnamed
    if is_unnamed and stored_names and model.name not in stored_names:
        stored = min(stored_names)
        raise UsageError(
            f"The work in {folder} was begun with {stored}, and no model was named now. "
            f"Pass --model {stored} to go on with it, or --model {model.name} to add the default model beside it."
        )


def default_model() -> str:
    """Return the name of the model to use when none is given."""
    return os.environ.get("FORESTEP_MODEL") or EMBEDDED


def split_model(spec: str) -> tuple[str, str]:
    """Split `provider:name` in two, and check that the provider exists."""
    provider, _, name = str(spec).partition(":")
    if provider not in _PROVIDERS or not name:
        raise UsageError(f"{spec!r} is not a model. Write PROVIDER:NAME, with one of: {', '.join(_PROVIDERS)}.")
    return provider, name


def name_and_options(model: Model) -> tuple[str, dict[str, Any]] | None:
    """Return the arguments that `load_model` made a model from, keys included, or None if it did not make it."""
    if not isinstance(model, Hashable):
        return None
    return _loaded.get(model)
