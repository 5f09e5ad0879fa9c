"""Post-nonlinear models (Zhang and Hyvarinen 2009): y = g(f(x) + noise), with g increasing.

Maximising the likelihood over f, g and the noise's law minimises the mutual information between
the noise and the causes.
"""

from kdc.discovery.functional.charts import by_likelihood
from kdc.discovery.functional.observations import Observations
from kdc.discovery.problem import Problem
from kdc.discovery.result import Result
from kdc.geometry.estimated.splines.chart import Form

FORM = Form(scale=False, warp=True, logarithm=False)


def discover(problem: Problem) -> Result:
    return by_likelihood(Observations(problem, takes=["engine", "lags"]), FORM)
