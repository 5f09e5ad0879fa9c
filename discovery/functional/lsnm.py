"""Location-scale noise models (Immer et al. 2023): y = f(x) + s(x) noise.

The noise has one shape whatever the causes. It is normal unless the data ask for another, since a
likelihood that wrongly assumes so can prefer the wrong direction.
"""

from kdc.discovery.functional.charts import by_likelihood
from kdc.discovery.functional.observations import Observations
from kdc.discovery.problem import Problem
from kdc.discovery.result import Result
from kdc.geometry.estimated.splines.chart import Form
from kdc.geometry.estimated.splines.selection import Growth
from kdc.geometry.estimated.splines.transform import LOCATION, SCALE


class _LocationScale(Form):
    def growth(self, channels: range = LOCATION) -> Growth:
        return super().growth(channels) if channels in (LOCATION, SCALE) else Growth(channels, -1)


FORM = _LocationScale(logarithm=False)


def discover(problem: Problem) -> Result:
    return by_likelihood(Observations(problem, takes=["engine", "lags"]), FORM)
