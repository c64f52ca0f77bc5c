"""Retrieval scores and their intervals."""

import math
from collections.abc import Hashable, Sequence
from typing import Any

import numpy as np
from scipy.stats import binomtest

RANKS = (1, 5, 10, 20)


def retrieval(truth: Hashable, order: Sequence[Hashable]) -> tuple[float, float]:
    """The true person's rank among people, and the average precision among records.

    `order` has each record's person, best first. It is empty for a query that was refused.
    """
    places = np.flatnonzero([person == truth for person in order])
    if not len(places):
        return math.inf, 0.0
    precision = np.arange(1, len(places) + 1) / (places + 1)
    return len(set(order[: places[0]])) + 1, float(precision.mean())


def summarise(results: Sequence[tuple[float, float]]) -> dict[str, float]:
    ranks, precisions = np.transpose(results)
    return {f"rank_{k}": float(np.mean(ranks <= k)) for k in RANKS} | {"mAP": precisions.mean()}


def share(outcomes: Sequence[bool]) -> dict[str, Any]:
    """With its exact (Clopper-Pearson) 95% interval."""
    count, total = int(np.sum(outcomes)), len(outcomes)
    low, high = binomtest(count, total).proportion_ci() if total else (0, 1)
    return {"count": count, "of": total, "interval": [float(low), float(high)]}
