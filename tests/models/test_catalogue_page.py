"""docs/models.md is current, and docs/own-models.md is complete."""

import re
import runpy
from dataclasses import fields

from benchzoo_models import Model, Needs
from support import EXAMPLES

SCRIPT = runpy.run_path(str(EXAMPLES.parent / "docs" / "make_models.py"))
TEXT = SCRIPT["PAGE"].read_text(encoding="utf-8")
OWN = SCRIPT["PAGE"].with_name("own-models.md").read_text(encoding="utf-8")


def test_the_page_is_current():
    assert SCRIPT["page"]() == TEXT, "run python docs/make_models.py"


def test_every_field_is_explained():
    assert [f.name for f in (*fields(Model), *fields(Needs)) if f"`{f.name}`" not in OWN] == []


def test_a_shared_reference_is_listed_once_with_its_models():
    assert TEXT.count("Support-vector networks") == 1
    assert "- `svm_linear`, `svm_poly`, `svm_rbf`, `svm_laplace`: Cortes and Vapnik (1995)" in TEXT


def test_the_examples_run():
    found = {}
    for example in re.findall(r"```python\n(.*?)```", OWN + TEXT, flags=re.DOTALL):
        exec(example, found)
    assert found["registry"].names[-1] == "pca_ridge"
    assert found["mars"].terms_
