"""The language server as an editor meets it, and the grammar that colours specs."""

import json
import re
import subprocess
import sys
from threading import Timer

import pytest

from kdc.dsl.check.draws import NAMES
from kdc.dsl.syntax.tokens import CONTEXTUAL, RESERVED
from tests.language.support import ROOT

PATIENCE = 120  # seconds, after which a silent server is stopped and the test fails


class Editor:
    def __init__(self, process):
        self.process, self.requests, self.diagnostics = process, 0, {}

    def send(self, method, params, **more):
        body = json.dumps({"jsonrpc": "2.0", "method": method, "params": params, **more}).encode()
        self.process.stdin.write(b"Content-Length: %d\r\n\r\n%s" % (len(body), body))
        self.process.stdin.flush()

    def ask(self, method, params):
        self.requests += 1
        self.send(method, params, id=self.requests)
        while True:
            header = b"".join(iter(self._header_line, b"\r\n"))
            size = int(re.search(rb"Content-Length: (\d+)", header)[1])
            message = json.loads(self.process.stdout.read(size))
            if message.get("id") == self.requests:
                return message["result"]
            assert message["method"] == "textDocument/publishDiagnostics"
            self.diagnostics[message["params"]["uri"]] = message["params"]["diagnostics"]

    def _header_line(self):
        line = self.process.stdout.readline()
        assert line, "The server has gone."
        return line

    def open(self, uri, text):
        document = {"uri": uri, "languageId": "kdc", "version": 1, "text": text}
        self.send("textDocument/didOpen", {"textDocument": document})

    def change(self, uri, text):
        document = {"uri": uri, "version": 2}
        self.send(
            "textDocument/didChange", {"textDocument": document, "contentChanges": [{"text": text}]}
        )

    def at(self, feature, uri, line, character):
        place = {"textDocument": {"uri": uri}, "position": {"line": line, "character": character}}
        return self.ask(f"textDocument/{feature}", place)

    def problems(self, uri):
        self.at("hover", uri, 0, 0)  # its answer follows all that was published before
        return [(each["code"], span(each["range"])) for each in self.diagnostics[uri]]


def span(lines):
    return tuple(lines[end][part] for end in ("start", "end") for part in ("line", "character"))


@pytest.fixture(scope="module")
def editor():
    command = [sys.executable, "-m", "kdc", "lsp", "--stdio"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
        (watch := Timer(PATIENCE, process.kill)).start()
        try:
            client = Editor(process)
            offer = client.ask("initialize", {"processId": None, "capabilities": {}})
            assert offer["capabilities"]["documentFormattingProvider"]
            client.send("initialized", {})
            yield client
            client.ask("shutdown", None)
            client.send("exit", None)
            assert process.wait() == 0
        finally:
            watch.cancel()
            process.kill()


def test_diagnostics_follow_the_edits_in_the_editors_units(editor):
    uri = "untitled:one"
    editor.open(uri, "model M {\r\n  `🙂` ~ Normal(Q, 1)\r\n  Y ~ Normal(0, -1)\r\n}")
    assert editor.problems(uri) == [
        ("unknown-name", (1, 16, 1, 17)),
        ("out-of-range", (2, 16, 2, 18)),
    ]
    editor.change(uri, "model M { X ~ Normal(0, 1) }")
    assert editor.problems(uri) == []


def test_hover_and_definition_work_beside_a_mistake(editor):
    uri = "untitled:two"
    editor.open(
        uri, "model M {\n  N ~ Poisson(3)\n  Z ~ Normal(\n  Y: Real ~ Normal(N, 1)\n  W = N\n}"
    )
    assert editor.at("hover", uri, 4, 6)["contents"]["value"].strip() == "N: Count"
    assert "Poisson(rate)" in editor.at("hover", uri, 1, 8)["contents"]["value"]
    assert span(editor.at("definition", uri, 4, 6)["range"]) == (1, 2, 1, 3)
    assert editor.at("hover", uri, 99, 99) is None


def test_imports_are_followed_into_unsaved_files(editor, tmp_path):
    parts, main = tmp_path / "my parts.kdc", (tmp_path / "main.kdc").as_uri()
    parts.write_text("\nkernel noise() -> Real ~ Normal(0, 1)")
    editor.open(main, 'import "my parts.kdc"\nmodel M { X ~ noise() }')
    found = editor.at("definition", main, 1, 15)
    assert (found["uri"], span(found["range"])) == (parts.as_uri(), (1, 7, 1, 12))
    editor.open(parts.as_uri(), "kernel noise() -> Real ~ Normal(0, -1)")
    assert editor.problems(main) == [("out-of-range", (0, 0, 0, 21))]
    editor.send("textDocument/didClose", {"textDocument": {"uri": parts.as_uri()}})
    assert editor.problems(main) == []


def test_formatting_replaces_the_text_unless_it_has_a_syntax_error(editor):
    uri = "untitled:three"
    request = {"textDocument": {"uri": uri}, "options": {"tabSize": 2, "insertSpaces": True}}
    editor.open(uri, "model M{X=1 # one\n}")
    (edit,) = editor.ask("textDocument/formatting", request)
    assert (span(edit["range"]), edit["newText"]) == (
        (0, 0, 1, 1),
        "model M {\n  X = 1  # one\n}\n",
    )
    editor.change(uri, "model M{X=")
    assert editor.ask("textDocument/formatting", request) is None


def test_the_textmate_grammar_knows_every_keyword_and_distribution():
    folder = ROOT / "editors" / "vscode"
    (entry,) = json.loads((folder / "package.json").read_text())["contributes"]["grammars"]
    rules = json.loads((folder / entry["path"]).read_text())["patterns"]

    def scope(text):
        return next(rule.get("name", "") for rule in rules if re.match(rule["match"], text))

    assert {scope(word).split(".")[0] for word in RESERVED | CONTEXTUAL} == {"keyword"}
    assert {scope(f"{name}(") for name in NAMES} == {"support.class.distribution.kdc"}
    assert scope("scale: Real") == "variable.other.kdc"
