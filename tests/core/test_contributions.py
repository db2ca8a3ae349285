"""`predict --explain`."""

import numpy as np
import pandas as pd
import pytest

import benchzoo
from benchzoo.cli import main
from support import linear_table


def parts(found):
    return found.filter(regex="^contribution_|^base$")


def mixed(classes=0, columns=4):
    frame = linear_table(200, columns, classes=classes).assign(
        site=np.resize(["a", "b", None], 200)
    )
    return frame.assign(x1=frame.x1.mask(frame.index % 9 == 0))


@pytest.mark.parametrize(
    ("model", "classes", "columns"),
    [
        ("ols", 0, 4),
        ("lasso", 2, 4),
        ("lda", 3, 4),
        ("cart", 2, 9),
        ("biscwit", 0, 4),
        ("ensemble", 0, 4),
    ],
)
def test_contributions_add_up_and_ignore_other_rows(compare, model, classes, columns):
    frame = mixed(classes, columns)
    result = compare(frame, models="ols,knn" if model == "ensemble" else model, candidates=1)
    found = result.predict(frame[:12], model, explain=True)
    assert list(parts(found)) == [*(f"contribution_{n}" for n in frame if n != "y"), "base"]
    expected = {
        0: found["prediction"],
        2: found.get("probability_b"),
        3: found.filter(like="prob").max(axis=1),
    }
    np.testing.assert_allclose(parts(found).sum(axis=1, skipna=False), expected[classes], atol=1e-8)
    assert parts(found).abs().mean()[:-1].idxmax() == "contribution_x0"
    alone = result.predict(frame[7:8], model, explain=True)
    np.testing.assert_allclose(parts(alone).iloc[0], parts(found).iloc[7], atol=1e-10)


def test_a_lines_contributions_are_its_coefficients_times_the_distance_from_the_mean(
    compare, tmp_path
):
    frame, out = linear_table(), tmp_path / "p.csv"
    compare(frame, models="ols", out=tmp_path / "run", report=False)
    frame.to_csv(data := tmp_path / "new.csv", index=False)
    assert (
        main(
            [
                "predict",
                str(tmp_path / "run"),
                str(data),
                "--out",
                str(out),
                "--explain",
            ]
        )
        == 0
    )
    centred = frame.drop(columns="y") - frame.drop(columns="y").mean()
    slopes = np.linalg.lstsq(centred, frame.y)[0]
    np.testing.assert_allclose(
        parts(pd.read_csv(out)), (centred * slopes).assign(base=frame.y.mean()), atol=1e-9
    )


def test_a_forecasts_lags_count_for_their_variable(compare):
    frame = linear_table(150).assign(t=range(150), y=lambda f: f.y.rolling(2, 1).sum())
    result = compare(frame[:140], time="t", drop="t", lags=2, models="ols")
    found = result.predict(frame[140:].assign(y=np.nan), "ols", explain=True)
    assert list(found)[:4] == ["prediction", "time", "step", "contribution_x0"]
    assert "contribution_y" in found
    np.testing.assert_allclose(parts(found).sum(axis=1, skipna=False), found["prediction"])
    with pytest.raises(benchzoo.InputError, match="uses no predictors"):
        result.predict(frame[140:], "last_value", explain=True)
