"""causal-learn's PC, FCI and CD-NOD, and rcd's L-MARVEL and RSL-D.

Each gives its edges as [source, marks, target] on column positions, and the distinct tests it made.
"""

from contextlib import redirect_stderr
from io import StringIO
from unittest.mock import patch

import numpy as np

LEFT, RIGHT = {-1: "-", 1: "<", 2: "o"}, {-1: "-", 1: ">", 2: "o"}


def _edges(matrix, count):
    pairs = np.argwhere(np.triu(matrix[:count, :count])).tolist()
    return [[a, f"{LEFT[matrix[a, b]]}-{RIGHT[matrix[b, a]]}", b] for a, b in pairs]


def _distinct(test):
    return sum(";" in key for key in test.pvalue_cache)


def pc(values, alpha, test):
    from causallearn.search.ConstraintBased.PC import pc

    found = pc(values, alpha, test, show_progress=False)
    return {"edges": _edges(found.G.graph, values.shape[1]), "tests": _distinct(found.test)}


def fci(values, alpha, test):
    from causallearn.search.ConstraintBased import FCI

    counted = FCI.CIT(values, test)
    with patch.object(FCI, "CIT", lambda *arguments, **options: counted):
        found, _ = FCI.fci(values, test, alpha, show_progress=False)
    return {"edges": _edges(found.graph, values.shape[1]), "tests": _distinct(counted)}


def cdnod(values, alpha, test):
    """The last column is the context."""
    from causallearn.search.ConstraintBased.CDNOD import cdnod

    with redirect_stderr(StringIO()):  # it shows its progress even when asked not to
        found = cdnod(values[:, :-1], values[:, -1:], alpha, test, show_progress=False)
    return {"edges": _edges(found.G.graph, values.shape[1] - 1), "tests": _distinct(found.test)}


def _recursive(module, values, alpha):
    """The pairs that the precision matrix answers count as tests, as they do for kdc."""
    from rcd.utilities.ci_tests import fisher_z

    asked = set()

    def test(a, b, given, data):
        asked.add((frozenset((a, b)), frozenset(given)))
        return fisher_z(a, b, given, data, alpha)

    skeleton, count = module.learn_and_get_skeleton(test, values), values.shape[1]
    edges = [[int(a), "o-o", int(b)] for a, b in skeleton.edges]
    return {"edges": edges, "tests": len(asked) + count * (count - 1) // 2}


def lmarvel(values, alpha, test):
    from rcd import l_marvel

    return _recursive(l_marvel, values, alpha)


def rsl(values, alpha, test):
    from rcd import rsl_d

    return _recursive(rsl_d, values, alpha)


if __name__ == "__main__":  # as a user's script would: METHOD CSV ALPHA TEST
    import sys

    import pandas as pd

    method, path, alpha, test = sys.argv[1:]
    search = {"pc": pc, "fci": fci, "cdnod": cdnod}[method]
    print(search(pd.read_csv(path).to_numpy(float), float(alpha), test))
