"""How often each test of independence rejects, without a link and with a weak one."""

import numpy as np

from benchmarks.independence_models import SUITED
from benchmarks.publish import publish
from kdc.discovery.independence.choice import independence_test

LINK = 0.2


def p_values(test, model, rows, link, tables, seed=0):
    rng = np.random.default_rng(seed)
    drawn = (model(rng, rows, link) for _ in range(tables))
    tests = ((independence_test(each, test, within_regimes=True), each) for each in drawn)
    return np.array([ask(0, 1, range(2, len(each.names))).p_value for ask, each in tests])


def main(tables=1000):
    lines = []
    for test, model in SUITED:
        small, large = (p_values(test, model, rows, 0, tables, seed=1) for rows in (300, 3000))
        linked = p_values(test, model, 300, LINK, tables // 4, seed=1)
        rates = [(each <= level).mean() for each in (small, large) for level in (0.05, 0.01)]
        shares = [f"{rate:.1%}" for rate in rates] + [f"{(linked <= 0.01).mean():.0%}"]
        lines.append([test, model.__name__, *shares])
    levels = [f"{rows} rows, {level}" for rows in ("300", "3,000") for level in ("5%", "1%")]
    publish("independence", ["Test", "Data", *levels, "Power"], lines)
