"""Charts, density ratios, fields, brackets, residuals and curvature, from the mechanisms."""

from kdc.geometry.exact.fields import Field, bracket, decompose, involutive, structure_constants
from kdc.geometry.exact.geometry import Geometry
from kdc.geometry.exact.quantity import Quantity, Undefined
from kdc.geometry.exact.residuals import Residual

__all__ = [
    "Field",
    "Geometry",
    "Quantity",
    "Residual",
    "Undefined",
    "bracket",
    "decompose",
    "involutive",
    "structure_constants",
]
