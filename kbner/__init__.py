"""Teach a text encoder the names in a knowledge base, and extract them from papers."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

__version__ = "0.1.0"

# Imported on first use, so that a command that needs no torch does not wait for it.
_HOMES = {
    "Document": "document",
    "KbnerError": "errors",
    "KnowledgeBase": "kb.store",
    "Mention": "document",
    "Model": "pipeline.model",
    "Relation": "document",
    "adapt": "pipeline.adapt",
    "compare": "pipeline.comparison.run",
    "distil": "pipeline.distillation.run",
    "ensemble": "pipeline.ensemble",
    "evaluate": "pipeline.evaluate",
    "export": "pipeline.export",
    "extend_vocab": "pipeline.extend",
    "few_shot": "pipeline.few_shot",
    "load": "pipeline.model_folder",
    "load_zones": "pipeline.zones.model",
    "train": "pipeline.train",
    "train_zones": "pipeline.zones.train",
}
__all__ = [
    "Document",
    "KbnerError",
    "KnowledgeBase",
    "Mention",
    "Model",
    "Relation",
    "adapt",
    "compare",
    "distil",
    "ensemble",
    "evaluate",
    "export",
    "extend_vocab",
    "few_shot",
    "load",
    "load_zones",
    "train",
    "train_zones",
]

if TYPE_CHECKING:
    from kbner.document import Document, Mention, Relation
    from kbner.errors import KbnerError
    from kbner.kb.store import KnowledgeBase
    from kbner.pipeline.adapt import adapt
    from kbner.pipeline.comparison.run import compare
    from kbner.pipeline.distillation.run import distil
    from kbner.pipeline.ensemble import ensemble
    from kbner.pipeline.evaluate import evaluate
    from kbner.pipeline.export import export
    from kbner.pipeline.extend import extend_vocab
    from kbner.pipeline.few_shot import few_shot
    from kbner.pipeline.model import Model
    from kbner.pipeline.model_folder import load
    from kbner.pipeline.train import train
    from kbner.pipeline.zones.model import load_zones
    from kbner.pipeline.zones.train import train_zones


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'kbner' has no attribute {name!r}")
    return getattr(import_module(f"kbner.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
