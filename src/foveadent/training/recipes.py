"""The ways to train each model: which configs are laid over its bundle's `train.json`."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any, NamedTuple

from monai.bundle import ConfigParser

from foveadent.bundles import model_folder
from foveadent.bundles.configs import train_bundle
from foveadent.errors import InputError


class Recipe(NamedTuple):
    overlays: tuple[str, ...] = ()
    small: str | None = None  # A further overlay, for a size that a CPU trains in minutes
    settings: Mapping[str, Any] = {}
    ignores: tuple[str, ...] = ()  # Settings that would have no effect, and so are refused


def _comparator(method: str) -> Recipe:
    of_foid_only = "stage", "layers", "pooled", "opposite"
    return Recipe(("comparator_train",), "comparator_small_train", {"method": method}, of_foid_only)


RECIPES = {
    "ceph_landmarks": {
        "fine-tune": Recipe(("fine_tune",)),
        "scratch": Recipe(),
        "paper": Recipe(("paper_train",)),
    },
    "tooth_numbering": {
        "fine-tune": Recipe(("fine_tune",)),
        "retrain": Recipe(("fine_tune", "retrain")),
        "scratch": Recipe(),
        "mask-rcnn": Recipe(("fine_tune", "mask_rcnn_train")),
        "mask-rcnn-small": Recipe(("fine_tune", "mask_rcnn_train", "mask_rcnn_small")),
    },
    "foid": {
        "shipped": Recipe(small="small_train"),
        "paper": Recipe(("paper_train",), "paper_small_train"),
        "intraoral": Recipe(("intraoral_train",)),
        "whole-scan": Recipe(("whole_scan_train",)),
        **{method: _comparator(method) for method in ("pdc", "pgfa", "mancs")},
    },
}


def train_model(
    bundle: str,
    out: Path,
    *,
    recipe: str,
    base: Path | None = None,
    small: bool = False,
    **settings: Any,
) -> ConfigParser:
    """Writes a bundle to `out`, and returns the run's configs. `base` is a bundle or a store.

    `settings` replace the entries of `train.json` that have their names, unless they are None.
    """
    chosen = RECIPES[bundle][recipe]
    if small and not chosen.small:
        having = ", ".join(name for name, each in RECIPES[bundle].items() if each.small)
        raise InputError(f"Only the recipes {having} have a small form.", code="not-in-recipe")
    if given := [key for key in chosen.ignores if settings.get(key) is not None]:
        cause = f"A comparator takes a backbone and an augmentation, not {given[0]}."
        raise InputError(cause, code="not-in-recipe")
    overlays = [f"{name}.json" for name in (*chosen.overlays, *[chosen.small] * small)]
    base = base and model_folder(bundle, base)
    return train_bundle(bundle, out, *overlays, base_model=base, **chosen.settings, **settings)
