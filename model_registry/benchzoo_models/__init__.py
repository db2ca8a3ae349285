"""What benchzoo can fit: the catalogue of models, and the estimators behind it."""

from benchzoo_models.lazy import Lazy
from benchzoo_models.model import Model, Needs, Path, Shape
from benchzoo_models.registry import Registry, default_registry

__all__ = ["Lazy", "Model", "Needs", "Path", "Registry", "Shape", "default_registry"]
