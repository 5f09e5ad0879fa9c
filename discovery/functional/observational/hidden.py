import os
import numpy as np
from functools import cache
from kdc.discovery.hsic import embed, hsic
from kdc.discovery.functional.observational.equations import Equation
from dataclasses import replace
SW=float(os.environ.get("SW",.05));PP=float(os.environ.get("PP",1.5));OFF=float(os.environ.get("OFF",3));CAP=float(os.environ.get("CAP",1.5))
class Hidden:
    def __init__(self, equations):
        self.e = equations; self.memo = {}; self.final={}
        self.emb = cache(self._emb); self.dep = cache(self._dep); self.line=cache(self._line)
    def _emb(self, noise):
        u = noise.weights[0] @ self.e.terms[noise.indices]
        return u, embed(u), embed(u).balanced()
    def _line(self, noise):
        u, e, _ = self.emb(noise)
        return e.beyond(u[None]).balanced()
    def _dep(self, a, b):
        p = hsic(self.line(a), self.emb(b)[2]).p_value
        return max(-np.log(p + 1e-300) - OFF, 0)
    def fit(self, variable, earlier):
        key = variable, tuple((k,q.noise) for k,q in earlier.items())
        if key not in self.memo:
            self.memo[key] = self._fit(variable, earlier)
        return self.memo[key]
    def _fit(self, variable, earlier):
        e = self.e; price = e.price
        blocks = [(k, None) for k in earlier if e.arrow_costs[k, variable] < np.inf] + [(k, q) for k, q in earlier.items() if e.partner_costs[k, variable] < np.inf]
        saved = e.partner_costs[:, variable].copy(); forced = set(); best = None
        while True:
            q = e._choose(variable, blocks)
            deps = {k: self.dep(r.noise, q.noise) for k, r in earlier.items() if k not in q.partners}
            score = q.score - (1-SW) * q.shape - sum(saved[k] for k in q.partners if k in forced) - sum(min(d, CAP*price) for d in deps.values())
            if best is None or score > best[0]: best = score, q
            deps = {k: d for k, d in deps.items() if k not in forced and d > 2}
            if not deps: break
            k = max(deps, key=deps.get); forced.add(k); e.partner_costs[k, variable] = 0
        e.partner_costs[:, variable] = saved
        key = best[1], round(best[0],6)
        if key not in self.final: self.final[key] = replace(best[1], score=best[0])
        return self.final[key]
