import nbformat
import pytest
from nbclient import NotebookClient

from support import EXAMPLES

NOTEBOOKS = EXAMPLES.parent / "notebooks"
# Added to a notebook's cell that is tagged "parameters". Every cell still runs, on every table.
CHEAPER = {"many_tables": 'RIVALS, EFFORT = ["ridge"], {"folds": 3, "candidates": 1}'}


@pytest.mark.parametrize("name", ["regression", "biscwit_study", "custom_registry", "many_tables"])
def test_a_notebook_runs_without_warnings_and_shows_its_figures(name):
    notebook = nbformat.read(NOTEBOOKS / f"{name}.ipynb", as_version=4)
    if name in CHEAPER:
        (cell,) = (cell for cell in notebook.cells if "parameters" in cell.metadata.get("tags", []))
        cell.source += f"\n{CHEAPER[name]}"
    NotebookClient(notebook, timeout=600, resources={"metadata": {"path": NOTEBOOKS}}).execute()
    outputs = [output for cell in notebook.cells for output in cell.get("outputs", [])]
    assert not [output for output in outputs if output.get("name") == "stderr"]
    pictures = sum("image/png" in output.get("data", {}) for output in outputs)
    assert pictures == sum(".figures[" in cell.source for cell in notebook.cells) > 0
