import torch

from foveadent.bundles import shipped_bundle
from foveadent.foid.describer import load_describer
from foveadent.foid.intraoral.network import WEIGHTS


def test_training_changes_the_intraoral_networks_and_needs_no_reindexing(cli, ufba, tmp_path):
    run = cli("train", "intraoral", *ufba["train"][:6], "--steps", 2, "--out", tmp_path / "ours")
    assert run.exit_code == 0, run.stderr
    old, new = (torch.load(each / WEIGHTS) for each in (shipped_bundle("foid"), tmp_path / "ours"))
    assert old.keys() == new.keys()
    assert not all(torch.equal(old[key], new[key]) for key in old)
    shipped, ours = load_describer(), load_describer(model=tmp_path / "ours")
    assert ours.model == shipped.model
    assert ours.intraoral.model != shipped.intraoral.model
