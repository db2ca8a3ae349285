"""Pages and figures. They draw what the analysis computed."""

from collections.abc import Mapping
from importlib import import_module
from itertools import chain
from types import ModuleType
from typing import TYPE_CHECKING

from benchzoo.report import pages
from benchzoo.report.gallery import Gallery

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from benchzoo.comparison import Comparison
    from benchzoo.study import Study

__all__ = ["figures", "notebook_html", "page", "report_files"]


def report_files(result: "Comparison | Study") -> dict[str, str | bytes]:
    """The page, and each figure as SVG and PNG, by their names in a run folder."""
    html, svgs, pngs = _rendered(result, with_png=True)
    return {
        "report.html": html,
        **{f"figures/{name}.svg": svg for name, svg in svgs.items()},
        **{f"figures/{name}.png": png for name, png in pngs.items()},
    }


def page(result: "Comparison | Study") -> str:
    """One self-contained HTML page."""
    return _rendered(result, with_png=False)[0]


def figures(result: "Comparison | Study") -> Mapping[str, "Figure"]:
    """The page's figures by name, each drawn anew when it is looked up."""
    return Gallery(chain(*_kind(result).sections(result).values()))


def notebook_html(result: "Comparison | Study") -> str:
    """The verdict and the top of the main table."""
    return pages.render("notebook.html", **_kind(result).summary(result))


def _kind(result: "Comparison | Study") -> ModuleType:
    """Both modules have `TEMPLATE`, `sections`, `summary` and `content`."""
    name = "study_page" if hasattr(result, "comparisons") else "comparison_page"
    return import_module(f"{__name__}.{name}")


def _rendered(
    result: "Comparison | Study", with_png: bool
) -> tuple[str, dict[str, str], dict[str, bytes]]:
    kind = _kind(result)
    sections = kind.sections(result)
    svgs, pngs = Gallery(chain(*sections.values())).rendered(with_png)
    html = pages.render(kind.TEMPLATE, figures=pages.shown(sections, svgs), **kind.content(result))
    return html, svgs, pngs
