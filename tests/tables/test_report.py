"""The report, as a browser shows it."""

import json
import os
import re
import shutil
import subprocess
from dataclasses import replace
from html import unescape

import pytest

from kdc.discovery.result import Edge, Latent, Residual, Result

HOSTILE = ("<script>document.title='ran'</script>", "<img src=x>", 'a"b', "$x^$", "&amp;")

# Looks at the report from a page around it, and leaves its findings as that page's text.
PROBE = """<iframe src="report.html" width="%d" height="800"></iframe><script>
onload = () => {
  const page = frames[0].document, all = query => [...page.querySelectorAll(query)];
  const box = element => element.getBoundingClientRect();
  const frame = box(page.querySelector("#graph svg"));
  document.body.textContent = JSON.stringify({
    title: page.title,
    headings: all("h2").map(each => each.textContent),
    edges: all("#edges td:first-child").map(each => each.textContent),
    labels: all("#graph svg text").map(each => each.textContent),
    clipped: all("#graph svg text").filter(
      each => !box(each).width || box(each).left < frame.left || box(each).right > frame.right
    ).length,
    pictures: all("svg").filter(each => box(each).height > 50).length,
    active: all("script, img, iframe, link").length,
    loaded: frames[0].performance.getEntriesByType("resource").length,
    overflow: page.documentElement.scrollWidth - page.documentElement.clientWidth,
  });
};
</script>"""


@pytest.fixture
def browse(tmp_path):
    browser = os.environ.get("KDC_BROWSER") or shutil.which("chromium")
    if not browser:
        pytest.skip("no browser: install chromium, or name one in KDC_BROWSER")
    flags = [
        *("--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-sync"),
        *("--disable-background-networking", "--disable-component-update"),
        *("--allow-file-access-from-files", f"--user-data-dir={tmp_path / 'profile'}"),
        *(["--no-sandbox"] if hasattr(os, "geteuid") and os.geteuid() == 0 else []),
    ]

    def look(result, width):
        result.save(tmp_path / "report.html")
        (probe := tmp_path / "probe.html").write_text(PROBE % width)
        command = [browser, *flags, "--dump-dom", probe.as_uri()]
        page = subprocess.run(command, capture_output=True, check=True, timeout=300).stdout.decode()
        return json.loads(unescape(re.search("<body>(.*)</body>", page, re.DOTALL)[1]))

    return look


def test_the_report_in_a_browser(result, browse):
    first, *others = HOSTILE
    result = replace(
        result,
        nodes=result.nodes + HOSTILE,
        directed=(*result.directed, *(Edge(first, n, evidence={"reason": n}) for n in others)),
        latents=(Latent(HOSTILE),),
        targets={first: HOSTILE},
        residuals=tuple(Residual(first, name, 0.1, 0.1, 0.1) for name in others),
        notes=HOSTILE,
        details={first: {first: HOSTILE}},
    )
    seen = browse(result, width=420)
    assert seen["title"].startswith("Causal graph")
    wanted = {"Graph", "Edges", "Hidden causes", "Residuals", "Notes on the data", "Settings"}
    assert wanted <= set(seen["headings"])
    assert set(seen["edges"]) == {f"{e.source} {marks} {e.target}" for e, marks in result.edges()}
    assert {"a", "é", *others} <= set(seen["labels"])
    assert seen["pictures"] == 2
    assert [seen[fault] for fault in ("clipped", "active", "loaded", "overflow")] == [0, 0, 0, 0]


def test_a_notebook_shows_the_strongest_part_of_a_large_graph():
    names = tuple(f"g{at}" for at in range(400))
    edges = tuple(Edge(names[at], names[at + 1], at / 400) for at in range(0, 400, 2))
    shown = Result(names, edges)._repr_html_()
    assert "Only the strongest 50 of 200 edges" in shown and "and 160 more edges" in shown
    assert ">g399</text>" in shown and ">g0</text>" not in shown
