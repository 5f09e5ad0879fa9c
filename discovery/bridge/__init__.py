"""BRIDGE: a graph with hidden causes, from experiments.

| Step | Where |
| --- | --- |
| Expand each variable once, and form one Gram matrix | `gram` |
| See what each regime moves, order the variables, and screen the arrows | `outline` |
| Choose parents against the noise terms of earlier variables, and test the brackets | `score` |
| Fit every mechanism, and revise the order and the targets | `model`, `pipeline` |
| Report | `findings`, `notes` |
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
