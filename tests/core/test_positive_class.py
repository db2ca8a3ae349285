"""Which of two classes is positive, and that the user is told."""

import pandas as pd
import pytest

from benchzoo.cli import main
from benchzoo.outcomes.kinds import infer_outcome
from benchzoo.settings import Settings
from support import linear_table

PAIRS = (
    "case/control, Cases/Controls, dead/alive, Died/survived, disease/healthy, event/censored, "
    "positive/negative, Pos/neg, abnormal/normal, HIV+/HIV-, +/-, Yes/no, Y/n, true/FALSE, "
    "malignant/benign, AD/healthy control, drug/placebo, high risk/low risk, "
    "infection/no infection, "
    "diabetic/non-diabetic, Musician/NonMusician, fiction/nonfiction, married/not married, "
    "low/not low, fraud/not_fraud, college/not, bleeding/no event, treated/untreated, "
    "disease/disease-free, unhealthy/healthy, not normal/normal, approve/disapprove, "
    "male/female, b/a, university/high school, upper case/lower case, success/failure, >50K/<=50K"
)


def classes_of(labels, **options):
    return infer_outcome(pd.DataFrame({"y": labels * 5}), "y", Settings("y", **options), {}).classes


@pytest.mark.parametrize("pair", PAIRS.split(", "))
def test_the_label_that_names_the_event_is_positive(pair):
    positive, negative = pair.split("/")
    assert classes_of([positive, negative]) == [negative, positive]
    assert classes_of([positive, negative], positive=negative) == [positive, negative]


def test_numbers_keep_their_order():
    assert classes_of([1.0, -1.0]) == [-1, 1]


def case_table():
    frame = linear_table(classes=2)
    return frame.assign(y=frame["y"].map({"a": "control", "b": "case"}))


def test_probabilities_belong_to_their_labels(compare):
    frame = case_table()
    result = compare(frame, models="ols", holdout=0.3)
    assert result.holdout.groupby("observed")["logistic"].mean()["case"] > 0.7
    predicted = result.predict(frame)
    assert predicted["probability_case"][frame["y"] == "case"].mean() > 0.7
    assert (predicted["prediction"] == frame["y"]).mean() > 0.8


@pytest.mark.parametrize(
    ("options", "in_terminal", "in_report"),
    [
        ([], "positive 'case'", "case, the positive class"),
        (["--feature-set", "a=x0"], "positive class of 'y' is 'case'", "Positive class"),
    ],
)
def test_the_user_is_told(tmp_path, capsys, options, in_terminal, in_report):
    case_table().to_csv(tmp_path / "d.csv", index=False)
    quick = ["--models", "ols", "--repeats", "1", "--jobs", "1", "--out", str(tmp_path / "run")]
    assert main(["compare", str(tmp_path / "d.csv"), "--target", "y", *quick, *options]) == 0
    assert in_terminal in "".join(capsys.readouterr())
    assert in_report in (tmp_path / "run" / "report.html").read_text(encoding="utf-8")
