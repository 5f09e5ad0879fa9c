"""SKFM: a graph with hidden causes, read from flows that are learned by flow matching.

| Step | Modules |
| --- | --- |
| Take an order, the targets and a screen from BRIDGE | `outline` |
| Chart every variable in every regime | `kdc.geometry.estimated.flow` |
| Learn each mechanism, and keep the inputs that its field depends on | `mechanisms`, `pruning` |
| Test the brackets, and the noises for dependence | `confounding` |
| Factor the curvature of each district | `curvature`, `spectrum` |
| Report | `findings` |
"""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from kdc.discovery.problem import Problem
    from kdc.discovery.result import Result


def discover(problem: "Problem") -> "Result":
    from kdc.geometry.estimated.engines import require_torch

    require_torch()
    from kdc.discovery.skfm.findings import report
    from kdc.discovery.skfm.pipeline import fit

    return report(fit(problem))
