"""Two fields of a model and their bracket, in the plane of two of its variables."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np

from kdc.api.geometry import Spec, geometry_of
from kdc.api.prove.geometric import Reader
from kdc.core.arrays import Floats
from kdc.core.errors import InputError
from kdc.core.exact.limit import OutOfReach, within
from kdc.core.model.claims import Holds
from kdc.core.model.documents import Document
from kdc.core.sampling import sample
from kdc.dsl import parse_claim
from kdc.geometry.exact import Field, Geometry, bracket
from kdc.geometry.exact.algebra.printing import quoted

if TYPE_CHECKING:
    from matplotlib.figure import Figure

ARROWS = 13  # along each side
CLOUD_ROWS = 1500
SHOWN = (1, 99)  # percentiles of the observations


def bracket_figure(
    spec: Spec, fields: Sequence[str | Field] = (), plane: Sequence[str] = ()
) -> "Figure":
    """Each field is a `Field`, or text as in an assertion, such as "gradient(nudge)".

    By default they are the field of the regime with the largest residual and the dilation of its
    variable. Variables off the plane are held at their values in the most central observation.
    """
    from kdc.draw.fields import fields_figure

    geometry = geometry_of(spec)
    if not fields:
        fields, telling = _most_telling(geometry)
        plane = plane or telling
    plane = plane or [x.name for x in geometry.coordinates[:2]]
    if len(fields) != 2 or len(set(plane)) != 2 or len(plane) != 2:
        raise InputError("A plot needs two fields, and two different continuous variables.")
    try:
        for name in plane:
            geometry.check_continuous(name)
        u, w = (_field(geometry, each) for each in fields)
        titles = [each if isinstance(each, str) else "a field" for each in fields]
        drawn = {
            f"u = {titles[0]}": u,
            f"w = {titles[1]}": w,
            "[u, w]": within(geometry.seconds, lambda: bracket(u, w)),
        }
        points, cloud, axes = _slice(geometry, plane)
        vectors = {
            title: geometry.compile([field[name] for name in plane])(points)
            for title, field in drawn.items()
        }
    except OutOfReach as obstacle:
        raise InputError(f"Cannot plot the fields: {obstacle}.") from None
    return fields_figure(points[..., axes], vectors, (plane[0], plane[1]), cloud[:, axes])


def _most_telling(geometry: Geometry) -> tuple[list[str], list[str]]:
    def has_field(regime: str) -> bool:
        equations = geometry.law(regime).system.equations.values()
        return all(each.sources or each.discrete for each in equations)

    found = [each for each in geometry.residuals() if each.value is not None]
    if not (found := [each for each in found if has_field(each.regime)]):
        raise InputError("No regime has both a field and a residual. Name two fields to plot.")
    largest = max(found, key=float)
    regime, variable = quoted(largest.regime), quoted(largest.variable)
    others = [x.name for x in geometry.coordinates if x.name != largest.variable]
    others.sort(key=lambda name: name not in geometry.model.regime(largest.regime).targets)
    return [f"field({regime})", f"dilation_probe({variable})"], [*others[:1], largest.variable]


def _field(geometry: Geometry, given: str | Field) -> Field:
    if isinstance(given, Field):
        return given
    model = geometry.model
    parameters = {parameter.name: parameter for parameter in model.parameters}
    claim = parse_claim(f"involutive({given})", Document(parameters=parameters), model).claim
    if not isinstance(claim, Holds) or len(claim.call.arguments) != 1:
        raise InputError(f"{given!r} is not one field, such as field(nudge) or shift_probe(Y).")
    field: Field = Reader(model).value(claim.call.arguments[0])
    return field


def _slice(geometry: Geometry, plane: Sequence[str]) -> tuple[Floats, Floats, list[int]]:
    """A grid of points `[row, column, variable]`, some observations, and the plane's columns."""
    columns = sample(geometry.model, CLOUD_ROWS, np.random.default_rng(0))
    cloud = np.transpose([columns[name] for name in geometry.symbols])
    distances = np.abs(cloud - np.median(cloud, axis=0)) / np.maximum(cloud.std(axis=0), 1e-300)
    points = np.tile(cloud[distances.sum(axis=1).argmin()], (ARROWS, ARROWS, 1))
    axes = [list(geometry.symbols).index(name) for name in plane]
    low, high = np.percentile(cloud[:, axes], SHOWN, axis=0)
    sides = np.linspace(low, high, ARROWS).T
    points[..., axes] = np.stack(np.meshgrid(*sides), axis=-1)
    return points, cloud, axes
