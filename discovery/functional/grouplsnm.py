"""Location-scale noise models for declared groups, with lags.

Earlier groups and earlier rows set the mean and the spread of each member of a group. The noise
terms within a group are joined by a normal copula, and the order of the groups maximises the
likelihood.
"""

from kdc.discovery.functional.charts import by_likelihood
from kdc.discovery.functional.lsnm import FORM
from kdc.discovery.functional.observations import Observations
from kdc.discovery.problem import Problem
from kdc.discovery.result import Result


def discover(problem: Problem) -> Result:
    return by_likelihood(Observations(problem, takes=["engine", "groups", "lags"]), FORM)
