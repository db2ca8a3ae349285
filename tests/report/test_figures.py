"""Figures: what they show, that their text is legible, and that drawing leaves no trace."""

import io
import os
import subprocess
import sys
import warnings
from itertools import combinations
from xml.etree import ElementTree

import matplotlib
import numpy as np
import pytest
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from matplotlib.text import Text

from benchzoo.report import report_files
from benchzoo.report.labels import label_points
from benchzoo.report.sheet import fitted, house_style, panels, text_width
from benchzoo.report.ticks import log_x

pytestmark = pytest.mark.filterwarnings("error")

EXPECTED = {
    "regression": "scores differences cost lasso_importance penalty_path importance model_map "
    "variable_map dependence predictions tuning race",
    "penguins": "roc calibration confusion importance dependence",
    "protocol": "biscwit_curve biscwit_items holdout_roc splits error_over_time forecast",
    "study": "estimates scores retention ranks top_variables unit_variables",
}


def texts(figure):
    return [text for text in figure.findobj(Text) if text.get_visible() and text.get_text()]


def faults(figure):
    """Text that leaves the figure, or level text that covers other text."""
    FigureCanvasAgg(figure).draw()
    unused = {
        label
        for axes in figure.axes
        for axis in (axes.xaxis, axes.yaxis)
        for tick in axis.majorTicks[len(axis.get_majorticklocs()) :]
        for label in (tick.label1, tick.label2)
    }
    with warnings.catch_warnings(action="ignore"):  # Missing glyphs.
        boxes = {t: t.get_window_extent().padded(-1) for t in texts(figure) if t not in unused}
    inside = figure.bbox.contains
    found = [t.get_text() for t, box in boxes.items() if not (inside(*box.p0) and inside(*box.p1))]
    level = [text for text in boxes if text.get_rotation() % 90 == 0]
    pairs = [(a, b) for a, b in combinations(level, 2) if boxes[a].overlaps(boxes[b])]
    return found + [(a.get_text(), b.get_text()) for a, b in pairs]


def test_no_text_overlaps_or_is_cut_off(run, case):
    figures = run(case).figures
    assert {"scores", *EXPECTED.get(case, "").split()} <= set(figures)
    assert {name: found for name in figures if (found := faults(figures[name]))} == {}


def test_crowded_points_get_labels_that_cover_nothing():
    points = np.random.default_rng(0).standard_t(2, (200, 2))
    with house_style():
        figure, (axes,) = panels(260)
        axes.set(xlim=(-8, 8), ylim=(-8, 8))
        label_points(axes, points, [f"variable_{i}" for i in range(200)])
    assert len(axes.texts) > 30 and faults(figure) == []


@pytest.mark.parametrize(
    "limits", [(0, 1), (-3e-7, 2e-7), (1e6, 1e6 + 3), (-4e10, 9e10), (0.9991, 0.9999), (0, 1e15)]
)
def test_ticks_say_where_they_are(limits):
    with house_style():
        figure, (axes, log) = panels(100, 2, 2, right=40)
        axes.set_xlim(limits)
        log_x(log, [1e-6, abs(limits[1]) * 50])
    assert faults(figure) == []
    for own in (axes, log):
        labels = [label.get_text() for label in own.get_xticklabels()]
        plain = str.maketrans({"−": "-", ",": "", "k": "e3", "M": "e6", "G": "e9"})
        assert len(labels) >= 2
        np.testing.assert_allclose([float(t.translate(plain)) for t in labels], own.get_xticks())


def test_a_long_name_keeps_both_ends_and_fills_its_room():
    label = fitted("first " + "filler " * 500 + "last", 120)
    assert label.startswith("first") and label.endswith("last") and 110 < text_width(label) <= 120


def test_box_plots_show_the_leaderboards_quartiles(run):
    result = run("regression")
    board, (axes,) = result.leaderboard, result.figures["scores"].axes
    spans = [path.vertices[:2, 0] for path in axes.collections[0].get_paths()]
    np.testing.assert_allclose(spans, board[["q1", "q3"]])
    assert [text.get_text() for text in axes.texts[: len(board)]] == board["model"].tolist()
    band = axes.patches[0]
    np.testing.assert_allclose([band.get_x(), band.get_x() + band.get_width()], spans[0])


def test_lasso_boxes_are_sorted_and_carry_their_coefficients(run):
    labels = [
        text.get_text() for text in run("regression").figures["lasso_importance"].axes[0].texts
    ]
    coefficients = [float(label.replace("−", "-")) for label in labels[5:8]]
    assert labels[:3] == ["x0", "x1", "x2"]
    np.testing.assert_allclose(coefficients, [2, -1.4, 1], atol=0.2)


def test_a_studys_targets_never_share_an_axis(run):
    small, large = run("study").figures["scores"].axes
    assert small.get_xlim()[1] < 10 and large.get_xlim()[1] > 500


def test_a_one_class_holdout_has_no_roc_curve(run):
    assert "holdout_roc" not in run("one_class_holdout").figures


def state():
    return (
        {key: matplotlib.rcParams[key] for key in matplotlib.rcParams if key != "backend"},
        matplotlib.get_backend(auto_select=False),
        list(warnings.filters),
        np.random.get_state()[1].tolist(),  # noqa: NPY002
    )


def test_files_are_valid_and_leave_the_users_settings_alone(run):
    result = run("hostile")
    own_style = {"text.usetex": True, "savefig.bbox": "tight", "font.size": 30}
    with matplotlib.rc_context(own_style):
        before = state()
        files = report_files(result)
        assert state() == before
    for name in result.figures:
        assert files[f"figures/{name}.png"].startswith(b"\x89PNG")
        ElementTree.fromstring(files[f"figures/{name}.svg"].encode())
    drawn = ElementTree.fromstring(files["figures/lasso_importance.svg"].encode()).itertext()
    assert '$x^$ id="a" url(#b)' in drawn


def test_the_layout_check_finds_faults():
    figure = Figure()
    for x, label in ((0.5, "under"), (0.51, "over"), (0.99, "cut off")):
        figure.text(x, 0.5, label)
    assert faults(figure) == ["cut off", ("under", "over")]


def test_importing_chooses_no_backend():
    code = (
        "import sys, matplotlib, benchzoo.report.study_page;"
        "print(matplotlib.get_backend(auto_select=False), 'matplotlib.pyplot' in sys.modules)"
    )
    clean = {name: value for name, value in os.environ.items() if name != "MPLBACKEND"}
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, env=clean)
    assert (done.stdout, done.stderr) == ("None False\n", "")


def test_a_figure_is_an_ordinary_one_that_the_user_can_save(run):
    figure = run("hostile").figures["importance"]
    figure.savefig(file := io.BytesIO(), format="png")
    assert isinstance(figure, Figure) and file.tell() > 5000
    assert figure._repr_png_().startswith(b"\x89PNG")
