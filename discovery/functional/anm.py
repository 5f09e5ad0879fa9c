"""Additive noise models (Hoyer et al. 2009; Peters et al. 2014): y = f(x1, x2, ...) + noise.

The noise may have any law, so the likeliest order is the one whose noise terms have the least
mutual information. Each arrow's noise is then tested for independence of its cause.
"""

from kdc.discovery.functional.charts import by_likelihood
from kdc.discovery.functional.observations import Observations
from kdc.discovery.problem import Problem
from kdc.discovery.result import Result
from kdc.geometry.estimated.splines.chart import Form

FORM = Form(scale=False, logarithm=False)


def discover(problem: Problem) -> Result:
    return by_likelihood(Observations(problem, takes=["engine", "lags"]), FORM)
