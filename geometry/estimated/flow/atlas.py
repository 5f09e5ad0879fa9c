"""The flow engine behind the interface of all engines.

Residuals are cross-fitted: each row is charted by the network that did not see it.
"""

from dataclasses import replace

import numpy as np

from kdc.core.arrays import Floats
from kdc.core.errors import InputError
from kdc.core.table import Table
from kdc.geometry.estimated.atlas import Atlas
from kdc.geometry.estimated.comparison import Comparison, complete
from kdc.geometry.estimated.coordinates import Coordinates
from kdc.geometry.estimated.delta import Measurement
from kdc.geometry.estimated.flow.model import Flow
from kdc.geometry.estimated.flow.recalibration import recalibrated
from kdc.geometry.estimated.invariance import Invariance


class FlowAtlas(Atlas):
    def __init__(self, table: Table, flow: Flow) -> None:
        """The table may hold other rows than the flow was fitted to, and fewer regimes."""
        fitted = {each.label: at for at, each in enumerate(flow.experiments)}
        for kind, own, others in (
            ("variable", flow.names, table.names),
            ("regime", [each.label for each in table.experiments], fitted),
        ):
            if strangers := [name for name in own if name not in others]:
                raise InputError(f"The data and the fit do not share the {kind} {strangers[0]!r}.")
        for variable in flow.variables:
            if (levels := table.columns[table.index(variable.name)].levels) != variable.levels:
                now, then = (", ".join(each) or "numbers" for each in (levels, variable.levels))
                raise InputError(f"{variable.name} takes {now} in the data, but {then} in the fit.")
        renumbered = np.array([fitted[each.label] for each in table.experiments])
        table = replace(table.select(flow.names), experiments=flow.experiments)
        super().__init__(replace(table, regime=renumbered[table.regime], control=flow.control))
        self.flow = flow
        self.continuous = [variable.as_response is not None for variable in flow.variables]

    def coordinates(self, regime: int, variable: int, values: Floats) -> Coordinates:
        return self.flow.coordinates(regime, variable, values)

    def noise(self) -> Floats:
        """`[row, variable]`: each row's chart in its own regime, or NaN if it has none."""
        noise = np.full(self.table.values.shape, np.nan)
        for regime in range(len(self.table.experiments)):
            rows = self.table.regime == regime
            values = self.table.values[rows]
            for variable in self.flow.flowing:
                if self.has_chart(regime, variable):
                    noise[rows, variable] = self.flow.coordinates(regime, variable, values).z
        return noise

    def test(self, comparison: Comparison) -> Invariance:
        """The control's chart stands for the response, so that splines have little left to fit."""
        if not self.has_chart(self.control, comparison.variable):
            return comparison.test()
        comparison = self._charted(comparison)
        return replace(comparison, response=self._held_out(comparison, self.control).z).test()

    def measure(self, comparison: Comparison) -> Measurement:
        comparison = self._charted(comparison)
        charts = self.control, comparison.regime
        control, regime = (self._held_out(comparison, each) for each in charts)
        return recalibrated(comparison, control, regime)

    def _charted(self, comparison: Comparison) -> Comparison:
        inputs = self.flow.variables[comparison.variable].inputs
        return comparison.take(complete(self.table, comparison.rows, inputs))

    def _held_out(self, comparison: Comparison, regime: int) -> Coordinates:
        values = self.table.values[comparison.rows]
        return self.flow.coordinates(regime, comparison.variable, values, held_out=True)
