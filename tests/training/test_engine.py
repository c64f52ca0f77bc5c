import pytest
import torch

from foveadent.errors import InputError
from foveadent.training.engine import BudgetTrainer


def line_trainer(checkpoint, *, dies_at=None, scale=1.0, **options):
    """Learns y = 3x."""
    torch.manual_seed(0)
    network = torch.nn.Linear(1, 1)

    def lesson(rng):
        if len(trainer.losses) == dies_at:
            raise KeyboardInterrupt
        x = torch.from_numpy(rng.normal(size=(8, 1))).float()
        yield (network(x) - 3 * x).square().mean() * scale

    optimizer = torch.optim.Adam(network.parameters(), 0.2)
    trainer = BudgetTrainer(network, lesson, optimizer, steps=80, checkpoint=checkpoint, **options)
    return trainer


def test_a_resumed_run_ends_exactly_where_an_unbroken_one_does(tmp_path, monkeypatch):
    monkeypatch.setattr("foveadent.training.engine._CHECKPOINT_SECONDS", 0)
    whole = line_trainer(tmp_path / "whole.pt")
    whole.run()
    with pytest.raises(KeyboardInterrupt):
        line_trainer(tmp_path / "broken.pt", dies_at=30).run()
    resumed = line_trainer(tmp_path / "broken.pt", dies_at=0)
    resumed.run()
    assert resumed.losses == whole.losses
    assert resumed.network.weight.item() == whole.network.weight.item() == pytest.approx(3, abs=0.1)


def test_a_spent_budget_ends_the_run(tmp_path):
    trainer = line_trainer(tmp_path / "run.pt", minutes=1e-9)
    trainer.run()
    assert len(trainer.losses) == 1


def test_another_runs_checkpoint_is_refused(tmp_path):
    line_trainer(tmp_path / "run.pt", signature="one").run()
    with pytest.raises(InputError, match="other images, labels or settings"):
        line_trainer(tmp_path / "run.pt", signature="other").run()


def test_a_damaged_checkpoint_is_named(tmp_path):
    (tmp_path / "run.pt").write_bytes(b"half a file")
    with pytest.raises(InputError, match=r"run\.pt is damaged"):
        line_trainer(tmp_path / "run.pt").run()


def test_a_loss_that_is_not_finite_stops_the_run(tmp_path):
    with pytest.raises(InputError, match="no longer finite"):
        line_trainer(tmp_path / "run.pt", scale=float("nan")).run()
