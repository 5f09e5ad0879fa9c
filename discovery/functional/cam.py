"""Causal additive models (Buhlmann, Peters and Ernest 2014): y = f1(x1) + f2(x2) + ... + noise.

Neighbourhoods are screened, the order maximises the likelihood, and weak arrows are pruned. The
noise is normal unless the data ask for another shape, without which a straight effect of a cause
that is not normal would be turned round.
"""

from kdc.discovery.functional.charts import by_likelihood
from kdc.discovery.functional.observations import Observations
from kdc.discovery.problem import Problem
from kdc.discovery.result import Result
from kdc.geometry.estimated.splines.chart import Form

FORM = Form(products=False, scale=False, logarithm=False)


def discover(problem: Problem) -> Result:
    return by_likelihood(Observations(problem, takes=["engine", "lags"]), FORM)
