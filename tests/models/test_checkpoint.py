import pytest

from stgcn_app.models import checkpoint


@pytest.mark.parametrize("models", ["stgcn_app/checkpoints", "checkpoints"])
def test_the_shipped_models_are_found_beside_any_pyproject(models, tmp_path, monkeypatch):
    (tmp_path / models).mkdir(parents=True)
    (tmp_path / "pyproject.toml").touch()
    monkeypatch.setattr(checkpoint, "__file__", str(tmp_path / "stgcn_app/models/checkpoint.py"))
    assert checkpoint.shipped_folder() == tmp_path / models
