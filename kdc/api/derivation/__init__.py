"""A model's geometry as a worked example."""

from kdc.api.derivation.document import Derivation
from kdc.api.derivation.working import derive

__all__ = ["Derivation", "derive"]
