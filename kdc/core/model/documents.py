"""What a file denotes."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from kdc.core.errors import InputError, unknown
from kdc.core.model.claims import Assertion
from kdc.core.model.diagrams import Diagram, Kernel
from kdc.core.model.expressions import Parameter
from kdc.core.model.models import Model
from kdc.core.model.spaces import Wires

if TYPE_CHECKING:
    from kdc.core.knowledge import Knowledge


@dataclass(frozen=True)
class Document:
    """Declarations by name, in the order of the file. `assertions` are those outside any model."""

    spaces: Mapping[str, Wires] = field(default_factory=dict)
    parameters: Mapping[str, Parameter] = field(default_factory=dict)
    kernels: Mapping[str, Kernel] = field(default_factory=dict)
    diagrams: Mapping[str, Diagram] = field(default_factory=dict)
    models: Mapping[str, Model] = field(default_factory=dict)
    knowledge: "Mapping[str, Knowledge]" = field(default_factory=dict)
    assertions: tuple[Assertion, ...] = ()
    source: str = field(default="<text>", compare=False)

    def model(self, name: str | None = None) -> Model:
        """The model of this name, or else the first."""
        if not self.models:
            raise InputError(f"{self.source} holds no model.")
        if name is not None and name not in self.models:
            raise unknown("model", name, self.models)
        return self.models[next(iter(self.models)) if name is None else name]
