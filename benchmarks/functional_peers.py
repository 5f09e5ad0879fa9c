"""Each non-Gaussian or nonlinear method beside the same method in lingam or causal-learn."""

from dataclasses import dataclass, field, replace

from benchmarks.functional_models import OWN_MODELS, Model
from benchmarks.peers import call
from kdc.discovery.result import Edge, Result


@dataclass(frozen=True)
class Match:
    method: str
    peer: str
    environment: str
    adapter: str
    seeds: int
    """For accuracy. The slower the peer, the fewer."""
    arguments: dict = field(default_factory=dict)
    pair: Model | None = None
    """The model, where the peer takes two variables only."""

    @property
    def model(self):
        return self.pair or OWN_MODELS[self.method]

    @property
    def size(self):
        return f"{self.model.variables} x {self.model.rows:,}"

    def run_peer(self, cases):
        """Its result on each case, and its seconds."""
        answers = call(self.environment, f"functional.{self.adapter}", list(map(self._ask, cases)))
        return [(_result(c, *edges), took) for c, (edges, took) in zip(cases, answers, strict=True)]

    def _ask(self, case):
        question = {"values": case.data.to_numpy(), **self.arguments}
        if groups := case.options.get("groups"):
            question["groups"] = sorted(sorted(map(list(case.data).index, g)) for g in groups)
        return question


def _result(case, arrows, arcs):
    names = tuple(case.data)
    directed, bidirected = (tuple(Edge(names[a], names[b]) for a, b in e) for e in (arrows, arcs))
    return Result(names, directed, bidirected=bidirected)


def _lingam(method, name, seeds):
    return Match(method, f"lingam {name}", "lingam", "plain", seeds, {"name": name})


def _causal_learn(method, name, seeds):
    peer = f"causal-learn {name}"
    return Match(method, peer, "search", "causal_learn_lingam", seeds, {"name": name})


def _pair(method, environment, seeds, rows):
    pair, name = replace(OWN_MODELS[method], variables=2, arrows=1, rows=rows), method.upper()
    peer = f"causal-learn {name}"
    return Match(method, peer, environment, "causal_learn_pair", seeds, {"name": name}, pair)


MATCHES = [
    _lingam("lingam", "DirectLiNGAM", 30),
    _causal_learn("lingam", "DirectLiNGAM", 30),
    _lingam("parcelingam", "BottomUpParceLiNGAM", 20),
    _causal_learn("parcelingam", "BottomUpParceLiNGAM", 20),
    _lingam("rcd", "RCD", 20),
    _causal_learn("rcd", "RCD", 20),
    _lingam("camuv", "CAMUV", 10),
    _lingam("bowfree", "ABICLiNGAM", 3),
    Match("anm", "lingam RESIT", "lingam", "resit", 10),
    _pair("anm", "search", 20, 300),
    _pair("pnl", "pgmpy", 3, 255),
    Match("grouplingam", "lingam GroupDirectLiNGAM", "lingam", "grouped", 20),
    Match("longitudinal", "lingam LongitudinalLiNGAM", "lingam", "longitudinal", 20, {"waves": 3}),
    Match("mixedlingam", "lingam LiM", "lingam", "mixed", 5),
]
