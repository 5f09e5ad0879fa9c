"""BRIDGE: a graph with hidden causes, from experiments.

| Step | Modules |
| --- | --- |
| Expand each variable once, and form one Gram matrix | `marginals`, `basis`, `sample` |
| See what is related, and what each regime moves | `survey`, `targets` |
| Order the variables | `order`, `directions` |
| Screen the arrows | `screen` |
| Choose parents against the noise terms of earlier variables | `model`, `mechanism` |
| Test the brackets, and the noise terms for dependence | `closure`, `confounding` |
| Report | `findings` |
"""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from kdc.discovery.problem import Problem
    from kdc.discovery.result import Result

ENGINES = ("spline", "flow")


def discover(problem: "Problem") -> "Result":
    # Other methods share this package's modules, so it imports them only when it is run.
    from kdc.core.errors import unknown
    from kdc.discovery.bridge.findings import Findings, screen_result
    from kdc.discovery.bridge.pipeline import Bridge

    settings = problem.settings
    if settings.engine not in (None, *ENGINES):
        raise unknown("engine for BRIDGE", settings.engine, ENGINES)
    if settings.screen_only:
        bridge = Bridge(problem)
        return screen_result(bridge, bridge.screen())
    if len(problem.table.experiments) == 1:
        from kdc.discovery.functional import observational

        return observational.discover(problem)
    settings.only("engine")
    if settings.engine == "flow":
        from kdc.discovery.skfm import hybrid

        return hybrid.discover(problem)
    bridge = Bridge(problem)
    return Findings(bridge, bridge.model()).result()
