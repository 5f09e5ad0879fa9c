"""Additive noise models (Hoyer et al. 2009), by RESIT (Peters et al. 2014): y = f(x) + noise.

The last variable in the order is the one whose noise, given all the others, depends least on them.
"""

from kdc.discovery.functional.charts import by_independence
from kdc.discovery.functional.observations import Observations
from kdc.discovery.problem import Problem
from kdc.discovery.result import Result
from kdc.geometry.estimated.splines.chart import Form

FORM = Form(scale=False, logarithm=False)


def discover(problem: Problem) -> Result:
    return by_independence(Observations(problem, takes=["lags"]), FORM)
