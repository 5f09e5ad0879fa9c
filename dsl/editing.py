"""What an editor asks about a place in a file."""

from kdc.core.model.distributions import FAMILIES
from kdc.dsl.check.files import Analysis
from kdc.dsl.check.geometry import SIGNATURES
from kdc.dsl.check.scope import Definition
from kdc.dsl.syntax.tokens import tokenize

USAGES = {
    **{
        name: f"{name}({', '.join(family.parameters)}) -> {family.space.name}"
        for name, family in FAMILIES.items()
        if family.space
    },
    **{
        name: "\n".join(
            f"{name}({', '.join(form.split())}) -> {each.result}" for form in each.forms
        )
        for name, each in SIGNATURES.items()
    },
    "Categorical": "Categorical(a probability for each state)",
    "Mixture": "Mixture(weight: distribution, ...)",
}


def definition_at(analysis: Analysis, offset: int) -> Definition | None:
    """That of the innermost name at the offset."""
    spans = [span for span in analysis.mentions if span.start <= offset <= span.end]
    return analysis.mentions[min(spans, key=lambda at: at.end - at.start)] if spans else None


def summary_at(analysis: Analysis, offset: int) -> str | None:
    """The type of a declared name, or how to call a built-in one."""
    if definition := definition_at(analysis, offset):
        return definition.summary
    line, column = analysis.source.position(offset)
    tokens = tokenize(analysis.source.lines[line - 1])
    names = (
        at.value for at in tokens if at.kind == "NAME" and at.span.start < column <= at.span.end
    )
    return USAGES.get(next(names, ""))
