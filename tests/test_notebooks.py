from pathlib import Path

import pytest

EXAMPLES = Path(__file__).resolve().parents[1] / "examples"


@pytest.mark.parametrize("path", sorted(EXAMPLES.glob("*.ipynb")), ids=lambda path: path.stem)
def test_a_notebook_runs_and_stores_no_output(path, data, tmp_path):
    nbclient, nbformat = pytest.importorskip("nbclient"), pytest.importorskip("nbformat")
    notebook = nbformat.read(path, as_version=4)
    assert not any(cell.get("outputs") for cell in notebook.cells)

    # A copy of the checkout's surroundings, so that what the notebook writes lands elsewhere.
    (tmp_path / "shared").symlink_to(data.parent, target_is_directory=True)
    (folder := tmp_path / "checkout/examples").mkdir(parents=True)
    nbclient.execute(notebook, cwd=str(folder), timeout=300)

    assert any(cell.get("outputs") for cell in notebook.cells)
