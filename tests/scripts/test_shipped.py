from scripts.shipped import training
from stgcn_app.models.checkpoint import Checkpoint
from stgcn_app.training.rehearsal.synthetic import perform_all


def test_the_recipe_trains_the_shipped_kind_of_model_in_worker_processes(monkeypatch):
    monkeypatch.setattr(training, "_EPOCHS", 1)
    monkeypatch.setattr(training, "_PERFORMANCES", 2)
    made = training.train_model("default", [], perform_all(99), samples=128, workers=1, seed=0)
    shipped = Checkpoint.load()
    assert made.spec.classes == shipped.spec.classes
    assert {name: array.shape for name, array in made.weights.items()} == {
        name: array.shape for name, array in shipped.weights.items()
    }
