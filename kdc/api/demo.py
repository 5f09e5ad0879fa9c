"""The whole job on a shipped model: prove, sample, discover, and compare with the truth."""

from dataclasses import dataclass, replace
from importlib.resources import files
from typing import TYPE_CHECKING, Any

from kdc.api.agreement import Agreement
from kdc.api.discover import discover
from kdc.api.model import CausalModel, parse
from kdc.api.prove.report import Verification
from kdc.core.display import Displayed
from kdc.core.text import tabulate
from kdc.discovery.result import Result
from kdc.draw.picture import Link, Picture

if TYPE_CHECKING:
    from matplotlib.figure import Figure

ROWS = 4000


@dataclass(frozen=True, repr=False)
class Demo(Displayed):
    model: CausalModel
    proofs: Verification
    result: Result
    agreement: Agreement

    def pictures(self) -> tuple[Picture, Picture]:
        """The truth, and the result with its wrong and missed edges marked."""
        truth, found = Picture.of(self.model.graph), self.result.picture()
        true, seen = ({_meaning(link): link for link in each.links} for each in (truth, found))
        judged = [
            link if key in true else replace(link, style="wrong") for key, link in seen.items()
        ]
        judged += [replace(link, style="missed") for key, link in true.items() if key not in seen]
        return truth, replace(found, links=tuple(judged))

    def __str__(self) -> str:
        verdicts = {"wrong": ("no", "yes"), "missed": ("yes", "no")}
        edges = [
            (
                f"{link.source} {link.marks} {link.target}",
                *verdicts.get(link.style, ("yes", "yes")),
                link.weight,
            )
            for link in self.pictures()[1].links
        ]
        steps = {
            "The model": str(self.model),
            "Its assertions": "\n".join([*map(str, self.proofs), self.proofs.summary]),
            f"The graph, from {self.agreement.rows:,} sampled rows a regime, with the hidden cause"
            " unseen": tabulate(["edge", "true", "found", "strength"], edges),
            "Bracket residuals, exact and estimated": str(self.agreement),
        }
        return "\n\n".join(
            f"{number}. {title}\n\n{text}" for number, (title, text) in enumerate(steps.items(), 1)
        )

    def to_dict(self) -> dict[str, Any]:
        return {
            "verify": self.proofs.to_dict(),
            "discover": self.result.to_dict(),
            "agree": self.agreement.to_dict(),
        }

    def figure(self) -> "Figure":
        from kdc.draw.comparison import comparison_figure

        residuals = {
            f"R({pair.regime}, {pair.variable})": (pair.exact, pair.estimate, pair.stderr or 0.0)
            for pair in self.agreement.pairs
            if pair.exact is not None and pair.estimate is not None
        }
        return comparison_figure(*self.pictures(), residuals)


def _meaning(link: Link) -> object:
    return link.track if link.bidirected else (link.source, link.marks, link.target)


def demo(rows: int = ROWS, seed: int = 0) -> Demo:
    """Run every step on `specs/demo.kdc`, with this many rows in each regime."""
    model = parse(files("kdc.specs").joinpath("demo.kdc").read_text(encoding="utf-8"))
    result = discover(model.sample(rows, seed), targets=model.targets)
    return Demo(model, model.verify(), result, model.agree(rows=rows, seed=seed))
