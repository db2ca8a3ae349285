"""The examples in README.md and docs/ run, and the links between the pages resolve.

A page's `python` blocks, and the `benchzoo` lines of its `sh` blocks, run in order. They share one
namespace and one empty folder with a copy of examples/. Other lines and blocks are only shown. A
comment on the line above a block changes that:

    <!-- not run: it needs a cluster -->    skips the block, and says why
    <!-- file: tasks.csv -->                saves the block under that name, as the reader would
    <!-- exit status: 2 -->                 expects that of its commands, in place of 0

Each command must make its `--out`. A path in the text, such as `run/leaderboard.csv`, must then be
the end of a file's path there, or lie in the repository. A bare name is not checked, nor is a path
with a placeholder such as RUN. The examples in api.md are docstrings, which test_api.py runs.

Runs are shrunk where the example does not say otherwise. They use the quick preset, few importance
samples and one shared worker. Without `--models`, the catalogue is cut to `FEW_MODELS` and those
that the page's examples name. `compare` and `benchmark` draw a report only if the text names a
path to a page or a figure. The numbers therefore differ from those that a page shows. A study costs
as much as its units, so give its example a few of them. A page should take about 3 s of CPU.
"""

import re
import runpy
import shlex
import shutil
from dataclasses import replace
from functools import cache
from itertools import pairwise
from pathlib import Path
from urllib.parse import urlsplit

import pytest
from markdown_it import MarkdownIt

import benchzoo
from benchzoo import api
from benchzoo.cli import main
from benchzoo.run.selection import Selection
from benchzoo.settings import Settings
from benchzoo_models.families import catalogue
from support import EXAMPLES

ROOT = EXAMPLES.parent
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
OTHER_PAGES = [ROOT / "CHANGELOG.md", EXAMPLES / "README.md", ROOT / "reports/examples/README.md"]
FEW_MODELS = {"ols", "logistic", "lasso", "cox"}
MARK = re.compile(r"<!-- (not run|file|exit status): (.+) -->")
PATH = re.compile(r"(?!.*[A-Z]{3})[\w-]+(/[\w-]+)+\.(csv|json|svg|html)")


def name_of(page):
    return str(page.relative_to(ROOT))


@cache
def tokens(page):
    return MarkdownIt("js-default", {"html": True}).parse(page.read_text(encoding="utf-8"))


def inline(page, *kinds):
    return [part for token in tokens(page) for part in token.children or () if part.type in kinds]


def commands(block):
    lines = block.content.replace("\\\n", " ").splitlines() if block.info == "sh" else []
    return [shlex.split(line, comments=True)[1:] for line in lines if line.startswith("benchzoo ")]


def examples(page):
    """The blocks that take part, each with what its comment says."""
    found = []
    for above, block in pairwise(tokens(page)):
        marks = dict(MARK.findall(above.content)) if above.type == "html_block" else {}
        is_code = block.info == "python" or commands(block) or "file" in marks
        if block.type == "fence" and is_code and "not run" not in marks:
            found.append((block, marks))
    return found


@pytest.fixture(scope="module")
def workers():
    with benchzoo.LocalWorkers(1) as shared:
        yield shared


def shrink(monkeypatch, workers, models, draws):
    validated, select, run = Settings.validated, Selection.__init__, api.run

    def quick(settings):
        samples = 20 if settings.importance_samples is None else settings.importance_samples
        preset = "quick" if settings.preset == "standard" else settings.preset
        return validated(replace(settings, preset=preset, importance_samples=samples))

    def few(selection, settings):
        select(selection, settings)
        if not settings.models:
            kept = [m for m in selection.models if m.name in models or m not in catalogue()]
            selection.models = kept or selection.models

    def on_one_worker(read, settings, **others):
        scheduler, report = settings.scheduler or workers, settings.report and draws
        return run(read, replace(settings, scheduler=scheduler, report=report), **others)

    monkeypatch.setattr(Settings, "validated", quick)
    monkeypatch.setattr(Selection, "__init__", few)
    monkeypatch.setattr(api, "run", on_one_worker)


@pytest.mark.parametrize("page", [page for page in PAGES if examples(page)], ids=name_of)
def test_the_examples_run_and_make_the_files_that_the_page_names(
    page, workers, tmp_path, monkeypatch
):
    shutil.copytree(EXAMPLES, tmp_path / "examples")
    monkeypatch.chdir(tmp_path)
    words = {word for block, _ in examples(page) for word in re.findall(r"\w+", block.content)}
    paths = [Path(c.content) for c in inline(page, "code_inline") if PATH.fullmatch(c.content)]
    draws = any(path.suffix in (".html", ".svg") for path in paths)
    shrink(monkeypatch, workers, FEW_MODELS | words, draws)
    namespace = {"__name__": "__main__"}
    for block, marks in examples(page):
        if "file" in marks:
            Path(marks["file"]).write_text(block.content, encoding="utf-8")
        elif block.info == "python":
            exec(compile("\n" * (block.map[0] + 1) + block.content, page, "exec"), namespace)
        for command in commands(block):
            status = main(command)
            assert status == int(marks.get("exit status", 0)), shlex.join(command)
            if status == 0 and "--out" in command:
                assert Path(command[command.index("--out") + 1]).exists()
    assert [p for p in paths if not any(Path().rglob(str(p))) and not (ROOT / p).exists()] == []


def anchors(page):
    """As GitHub makes them from the headings."""
    titles = [text for start, text in pairwise(tokens(page)) if start.type == "heading_open"]
    texts = ["".join(part.content for part in title.children) for title in titles]
    return {re.sub(r"[^\w -]", "", text.lower()).replace(" ", "-") for text in texts}


@pytest.mark.parametrize("page", PAGES + OTHER_PAGES, ids=name_of)
def test_links_resolve(page):
    def resolves(link):
        target = (page.parent / link.path).resolve() if link.path else page
        return target.exists() and (not link.fragment or link.fragment in anchors(target))

    parts = inline(page, "link_open", "image")
    links = [urlsplit(part.attrs.get("href") or part.attrs["src"]) for part in parts]
    assert [link.geturl() for link in links if not link.scheme and not resolves(link)] == []


def test_the_api_reference_is_current_and_has_every_public_name():
    script = runpy.run_path(str(ROOT / "docs" / "make_api.py"))
    text = script["PAGE"].read_text(encoding="utf-8")
    assert text == script["page"](), "run python docs/make_api.py"
    assert [name for name in benchzoo.__all__ if f"### `{name}`\n" not in text] == []
