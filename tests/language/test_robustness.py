"""No text gives a traceback, and a spec means the same however it was saved."""

import re
import unicodedata
from random import Random

import pytest

from benchmarks import oversized_specs
from kdc import InputError
from kdc.dsl import SpecError, format_text, parse, read, unparse
from tests.language.support import GALLERY, SPECS, meaning

PIECES = re.compile(r"\w+|\s+|.")
INTRUDERS = [*"(){}[]|,:;~=<>@^*/-+.`\"'#\\\n\t\0é²∞", "..", "->", "<->", ">>", "0", "-1", "1e400"]
INTRUDERS += ["do", "if", "for", "in", "not", "match", "model", "latent", "_", "()", "[]", "{}"]


def damaged(text, generator):
    pieces = PIECES.findall(re.sub("#.*", "", text))
    for _ in range(generator.choice([1, 1, 2, 5])):
        at, other = (generator.randrange(len(pieces)) for _ in range(2))
        words = [each for each in pieces if each.isalnum()]
        pieces[at : at + 1] = generator.choice(
            [
                [" "],
                [pieces[other]],
                [pieces[at], generator.choice(INTRUDERS)],
                [generator.choice(INTRUDERS)],
                [generator.choice(words) if pieces[at].isalnum() else pieces[at]],
                [pieces[at], *pieces[other : other + 8]],
            ]
        )
    return "".join(
        pieces[: generator.randrange(len(pieces)) if generator.random() < 0.05 else None]
    )


def survives(text):
    """Either a message, or a document that can be formatted, printed and read again."""
    try:
        document = parse(text)
    except InputError as error:
        assert re.match(r"\S+:\d+:\d+: error\[", str(error))
        return False
    assert meaning(parse(format_text(text))) == meaning(document)
    assert unparse(parse(printed := unparse(document))) == printed
    return True


@pytest.mark.parametrize("path", GALLERY, ids=lambda path: path.stem)
def test_damaged_specs_never_give_a_traceback(path, monkeypatch):
    monkeypatch.chdir(SPECS)
    text, generator = path.read_text(encoding="utf-8"), Random(path.stem)
    sound = sum(survives(damaged(text, generator)) for _ in range(25))
    assert sound < 25


@pytest.mark.parametrize("name", oversized_specs.REFUSED)
def test_what_is_past_a_limit_is_refused(name, tmp_path):
    text, code = oversized_specs.REFUSED[name]
    with pytest.raises(SpecError) as caught:
        read(oversized_specs.write(tmp_path, text))
    assert [each.code for each in caught.value.diagnostics] == [code]
    assert len(str(caught.value)) < 1000


def test_what_is_long_but_flat_is_accepted():
    terms = " + ".join(f"X[{at}]" for at in range(1, 1001))
    model = parse(f"model M {{ X[1..1000] ~ Normal(0, 1)  Y = {terms} }}").model()
    assert len(model.parents["Y"]) == 1000


FRENCH = """\
# Un modèle
model Santé {
  âge: Real ~ Normal(-1, 1)
  `durée (h)`: {tôt, tard} ~ if âge >= 0 then Categorical(1/4, 3/4) else Categorical(1, 0)
  assert E(2 * âge) != 0
}
"""
RESAVED = {
    "byte-order mark": lambda text: "\ufeff" + text,
    "CRLF": lambda text: text.replace("\n", "\r\n"),
    "CR": lambda text: text.replace("\n", "\r"),
    "blank lines": lambda text: "\n\n" + text.replace("\n", "  \n\n"),
    "no last line break": str.rstrip,
    "tabs": lambda text: text.replace("  ", "\t"),
    "no-break spaces": lambda text: text.replace(" ~ ", "\u00a0~\u00a0"),
    "decomposed accents": lambda text: unicodedata.normalize("NFD", text),
    "mixed accents": lambda text: text.replace("âge", "a\u0302ge", 1),
    "typeset signs": lambda text: (
        text.replace("-", "\u2212").replace(">=", "≥").replace("!=", "≠").replace("*", "\u00d7")
    ),
}


@pytest.mark.parametrize("form", RESAVED)
def test_a_resaved_spec_means_the_same(form, tmp_path):
    (path := tmp_path / "santé.kdc").write_bytes(RESAVED[form](FRENCH).encode())
    assert meaning(read(path)) == meaning(parse(FRENCH))


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16", "utf-16-le"])
def test_another_encoding_is_named_as_the_cause(encoding, tmp_path, kdc_command):
    (path := tmp_path / "spec.kdc").write_bytes(FRENCH.encode(encoding))
    run = kdc_command("check", path)
    assert run.status == 2
    assert "Save it as UTF-8" in run.err
