from dataclasses import replace
from pathlib import Path

ROOT = Path(__file__).parents[2]
SPECS = ROOT / "specs"
GALLERY = sorted(SPECS.glob("*.kdc"))


def meaning(document):
    """The document without the lines and the wording of its assertions."""

    def claims(owner):
        return replace(owner, assertions=tuple(each.claim for each in owner.assertions))

    models = {name: claims(model) for name, model in document.models.items()}
    return replace(claims(document), models=models)
