"""Location-scale noise models for declared groups, with lags.

Earlier groups and earlier rows set the mean and the spread of each member of a group. The noise
within a group may be dependent in any way. The last group is the one whose noise, given all the
others, depends least on them.
"""

from kdc.discovery.functional.charts import by_independence
from kdc.discovery.functional.lsnm import FORM
from kdc.discovery.functional.observations import Observations
from kdc.discovery.problem import Problem
from kdc.discovery.result import Result


def discover(problem: Problem) -> Result:
    return by_independence(Observations(problem, takes=["groups", "lags"]), FORM)
