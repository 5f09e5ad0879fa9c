"""Pictures of what a spec declares."""

from dataclasses import replace

from matplotlib.figure import Figure

from kdc.core.errors import InputError, unknown
from kdc.core.graph.projection import full_graph, visible_graph
from kdc.core.model.documents import Document
from kdc.draw.diagram import diagram_figure, model_figure
from kdc.draw.graph import Picture, graph_figure
from kdc.dsl import read
from kdc.io.files import PathLike


def draw(
    spec: PathLike | Document,
    name: str | None = None,
    *,
    diagram: bool = False,
    regime: str | None = None,
    project: bool = False,
) -> Figure:
    """The causal graph of a model, or with `diagram` its string diagram.

    `name` picks a model, diagram or kernel; by default it is the first of them. `regime` shows the
    model under that regime, and `project` shows `<->` edges in place of the latents.
    """
    document = spec if isinstance(spec, Document) else read(str(spec))
    diagrams = {**document.diagrams, **{at: each.diagram for at, each in document.kernels.items()}}
    choices = [*document.models, *diagrams]
    if not choices:
        raise InputError(f"{document.source} holds no model or diagram to draw.")
    if (name := choices[0] if name is None else name) not in choices:
        raise unknown("model or diagram", name, choices)
    if project and (diagram or name not in document.models):
        raise InputError("Only a causal graph can be projected, and this is a string diagram.")
    if name not in document.models:
        if regime:
            raise InputError(f"{name} is a diagram, and only a model has regimes.")
        return diagram_figure(diagrams[name])
    model, targeted = document.models[name], frozenset[str]()
    if regime:
        model, targeted = model.under(model.regime(regime)), frozenset(model.regime(regime).targets)
    if diagram:
        return model_figure(model, targeted)
    picture = (
        Picture.of(visible_graph(model))
        if project
        else Picture.of(full_graph(model), model.latents)
    )
    return graph_figure(replace(picture, targeted=targeted))
