"""Exact search among embeddings, by the key points that both films show."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import islice

import numpy as np
import torch
from torch import Tensor

from foveadent.arrays import Array
from foveadent.foid.scan import KEY_POINTS, TEETH

_BLOCK = 256  # Records that stay in the processor's cache once they are in single precision
_BLOCKS_A_STEP = 16  # So many blocks' products stay there too.
_RUN = 4  # A wrong number takes its neighbours with it, so this many teeth are shifted together.
_SHIFT_COST = 0.15  # Of a tooth's cosine, when it is compared with its neighbour's number
PRIOR_POINTS = 2.0  # So many unrelated key points join the mean, so that one lucky one is not all.

# (runs, slots): 1 where the key point is in the run. The jaw's landmarks are the last.
_RUNS = torch.eye(TEETH // _RUN + 1)[:, torch.arange(len(KEY_POINTS)).clip(max=TEETH) // _RUN]


@dataclass(frozen=True, eq=False)
class Index:
    """`vectors` is (n, features) in half or single precision, and `keys` (n,) says whose each is.

    With one `slots`, similarity is the cosine. With one for each key point, it is the mean cosine
    of the key points that both show, weighed by their attention. `intraoral` has the keys of
    intraoral films.
    """

    keys: Array
    vectors: Array
    slots: int = 1
    intraoral: frozenset[int] = frozenset()

    def part(self, keys: Collection[int]) -> "Index":
        chosen = np.isin(self.keys, list(keys))
        intraoral = self.intraoral.intersection(keys)
        return replace(
            self, keys=self.keys[chosen], vectors=self.vectors[chosen], intraoral=intraoral
        )

    @cached_property
    def panoramics(self) -> "Index":
        return self.part(set(self.keys.tolist()) - self.intraoral) if self.intraoral else self

    def search(self, queries: Array, count: int) -> tuple[Array, Array]:
        """The keys and similarities (queries, up to `count`) of each query's best, in order."""
        similarities = self.similarities(queries)
        rows = np.array([_largest(row, count) for row in similarities])
        return self.keys[rows], np.take_along_axis(similarities, rows, 1)

    def similarities(self, queries: Array) -> Array:
        """(queries, n)"""
        ours = torch.tensor(queries, dtype=torch.float32)
        if self.slots == 1:
            cosines = [ours @ block[:, 0].T for block in self._blocks()]
            return np.asarray(torch.cat(cosines, 1))
        shifted = _shifted(ours.unflatten(1, (self.slots, -1)))
        our_weights, by_slot = shifted.square().sum(2), shifted.transpose(0, 1).contiguous()
        products = (_products_by_run(by_slot, block) for block in self._blocks())
        means = [
            _mean_cosines(torch.cat([*islice(products, _BLOCKS_A_STEP)], 2), our_weights, weights)
            for weights in self._weights.split(_BLOCK * _BLOCKS_A_STEP)
        ]
        return np.asarray(torch.cat(means, 1))

    @cached_property
    def _weights(self) -> Tensor:
        """Each key point's attention, (n, slots)."""
        return torch.cat([block.norm(dim=2).square() for block in self._blocks()])

    def _blocks(self) -> Iterator[Tensor]:
        """In single precision. Each takes the place of the last."""
        blocks = torch.from_numpy(self.vectors).unflatten(1, (self.slots, -1)).split(_BLOCK)
        room = torch.empty(blocks[0].shape)
        return (room[: len(block)].copy_(block) for block in blocks)


def _shifted(queries: Tensor) -> Tensor:
    """Takes (queries, slots, features) to (3 x queries, slots, features): with the numbers as they
    are, one lower and one higher. Jaw landmarks have no neighbours.
    """
    shifted = queries.new_zeros(3, *queries.shape)
    shifted[0] = queries
    for first, last in ((0, TEETH // 2), (TEETH // 2, TEETH)):
        shifted[1, :, first : last - 1] = queries[:, first + 1 : last]
        shifted[2, :, first + 1 : last] = queries[:, first : last - 1]
    return shifted.flatten(0, 1)


def _products_by_run(queries: Tensor, records: Tensor) -> Tensor:
    """Takes (slots, queries, features) and (n, slots, features) to (runs, queries, n)."""
    return torch.tensordot(_RUNS, torch.bmm(queries, records.permute(1, 2, 0)), 1)


def _mean_cosines(products: Tensor, our_weights: Tensor, weights: Tensor) -> Tensor:
    """Takes (runs, 3 x queries, n), and the attention of those queries and of the n records, to
    (queries, n). Each run counts with its best shift.
    """
    our_shown, shown = our_weights.sign(), weights.sign()
    shared = (_RUNS[:, None] * our_shown) @ weights.T * ((_RUNS[:, None] * our_weights) @ shown.T)
    products, shared = (x.unflatten(1, (3, -1)) for x in (products, shared.sqrt()))
    products[:, 1:] -= _SHIFT_COST * shared[:, 1:]
    best, shift = products.max(1, keepdim=True)
    # Attention sums to 1 over a scan, however many key points it has.
    counts = our_shown[: best.shape[2]].sum(1, keepdim=True) * shown.sum(1)
    total = shared.gather(1, shift).sum((0, 1)) + PRIOR_POINTS / counts.sqrt()
    return best.sum((0, 1)) / total


def _largest(values: Array, count: int) -> Array:
    rows = (
        np.argpartition(values, -count)[-count:] if count < len(values) else np.arange(len(values))
    )
    return np.asarray(rows[np.lexsort((rows, -values[rows]))])
