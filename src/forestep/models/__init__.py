"""Language models: one module per provider, and `local/` for the embedded engine."""

import importlib
import logging
import os
from collections.abc import Callable, Hashable, Iterable
from typing import Any
from weakref import WeakKeyDictionary

from forestep.core.errors import UsageError
from forestep.core.model import Model
from forestep.core.options import typed_options
from forestep.core.temperature import as_temperature

EMBEDDED = "local:ibm-granite/granite-3.3-2b-instruct"
FORMER_EMBEDDED = "local:HuggingFaceTB/SmolLM2-1.7B-Instruct"
"""The default of earlier releases. What was stored with it goes on with it."""

_PROVIDERS = {
    "local": ("forestep.models.local", "LocalModel"),
    "openai": ("forestep.models.openai", "OpenAIModel"),
    "anthropic": ("forestep.models.anthropic", "AnthropicModel"),
    "gemini": ("forestep.models.gemini", "GeminiModel"),
    "ollama": ("forestep.models.ollama", "OllamaModel"),
    "vllm": ("forestep.models.vllm", "VLLMModel"),
}
_loaded: WeakKeyDictionary[Model, tuple[str, dict[str, Any]]] = WeakKeyDictionary()
_defaults: WeakKeyDictionary[Model, Model | None] = WeakKeyDictionary()
"""The embedded models that nobody named, each with its former default once that was needed."""
log = logging.getLogger("forestep")


def load_model(model: str | Model | None = None, /, **options: Any) -> Model:
    """The model for `provider:name`. Without one it is `FORESTEP_MODEL`, or else the embedded model."""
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
        _defaults[loaded] = None
        if adapter := getattr(loaded, "adapter", None):
            return model_to_continue(loaded, [adapter.base_model])
    return loaded


def model_to_continue(model: Model, stored_names: Iterable[str]) -> Model:
    """`model`, unless it is only the default and the stored work was made with the former default.

    The names are only read for a default, so a generator may open files for them.
    """
    if not isinstance(model, Hashable) or model not in _defaults:
        return model
    names = {f"local:{name.removeprefix('local:')}" for name in stored_names}
    if FORMER_EMBEDDED not in names or EMBEDDED in names:
        return model
    former = _defaults[model]
    if former is None:
        log.warning("Going on with %s, which the stored work was made with. Name a model to change.", FORMER_EMBEDDED)
        former = _defaults[model] = load_model(FORMER_EMBEDDED, **_loaded[model][1])
    return former


def default_model() -> str:
    return os.environ.get("FORESTEP_MODEL") or EMBEDDED


def split_model(spec: str) -> tuple[str, str]:
    """The provider and the name in `provider:name`."""
    provider, _, name = str(spec).partition(":")
    if provider not in _PROVIDERS or not name:
        raise UsageError(f"{spec!r} is not a model. Write PROVIDER:NAME, with one of: {', '.join(_PROVIDERS)}.")
    return provider, name


def name_and_options(model: Model) -> tuple[str, dict[str, Any]] | None:
    """What `load_model` made a model from, keys included. `None` for a model that was made another way."""
    if not isinstance(model, Hashable):
        return None
    return _loaded.get(model)
