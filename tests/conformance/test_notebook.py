import nbformat
from nbclient import NotebookClient

from schedlab.core.bundle import EXAMPLES


def test_the_example_notebook_runs_and_shows_plots():
    notebook = nbformat.read(EXAMPLES / "tour.ipynb", as_version=4)
    NotebookClient(notebook, timeout=300, resources={"metadata": {"path": EXAMPLES}}).execute()
    outputs = [output for cell in notebook.cells for output in cell.get("outputs", ())]
    assert sum("application/vnd.plotly.v1+json" in output.get("data", {}) for output in outputs) == 3
    assert sum("application/vnd.jupyter.widget-view+json" in output.get("data", {}) for output in outputs) == 1
    printed = "".join(output.get("text", "") for output in outputs)
    assert "0.03 × 0.3¹⁰" in printed and "linear warm-up, then cosine to 0" in printed
