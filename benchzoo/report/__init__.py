"""Pages and figures. They draw what the analysis computed."""

from itertools import chain
from typing import Any

from benchzoo.analysis.benchmark import BenchmarkAnalysis
from benchzoo.analysis.comparison import Analysis
from benchzoo.analysis.study import StudyAnalysis
from benchzoo.analysis.validation import ValidationAnalysis
from benchzoo.report import pages
from benchzoo.report.benchmark_page import BenchmarkPage
from benchzoo.report.comparison_page import ComparisonPage
from benchzoo.report.figures.chart import Figures
from benchzoo.report.study_page import StudyPage
from benchzoo.report.validation_page import ValidationPage
from benchzoo.storage.files import as_csv

Result = Analysis | StudyAnalysis | ValidationAnalysis | BenchmarkAnalysis


def report_files(result: Result, with_png: bool = True) -> dict[str, Any]:
    """The page, and each figure as SVG, PNG and CSV, by their names in a run folder."""
    own, files, drawn = _page_of(result), dict[str, Any](), {}
    sections = own.sections()
    figures = Figures(chain(*sections.values()))
    for number, (name, figure) in enumerate(figures.items(), 1):
        files[f"figures/{name}.svg"] = svg = figure.svg()
        drawn[name] = pages.inline(svg, number)
        if with_png:
            files[f"figures/{name}.png"] = figure.png()
            files[f"figures/{name}.csv"] = as_csv(figures.charts[name].numbers)
    content = {"record": own.record, "task": own.record.task} | own.content()
    html = pages.render(own.template, figures=sections, drawn=drawn, **content)
    return {"report.html": html, **files}


def page(result: Result) -> str:
    """One self-contained HTML page."""
    return report_files(result, with_png=False)["report.html"]


def figures_of(result: Result) -> Figures:
    """The page's figures by name, each drawn anew when it is looked up."""
    return Figures(chain(*_page_of(result).sections().values()))


def notebook_html(result: Result) -> str:
    """The verdict and the top of the main table."""
    return pages.render("notebook.html", **_page_of(result).summary())


def _page_of(result: Result) -> ComparisonPage | StudyPage | ValidationPage | BenchmarkPage:
    if isinstance(result, BenchmarkAnalysis):
        return BenchmarkPage(result)
    if isinstance(result, ValidationAnalysis):
        return ValidationPage(result)
    return ComparisonPage(result) if isinstance(result, Analysis) else StudyPage(result)
