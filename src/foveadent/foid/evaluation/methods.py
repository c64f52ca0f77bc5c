"""Ways to order a gallery for a query: the product's, and the baselines that it is set against."""

import copy
from collections.abc import Sequence
from dataclasses import replace
from functools import cache, cached_property, lru_cache

import cv2
import numpy as np
import torch

from foveadent.arrays import Array
from foveadent.foid.describer import Describer
from foveadent.foid.evaluation.samples import Sample
from foveadent.foid.intraoral.pairing import pair_teeth
from foveadent.foid.matching.calibration import Calibration
from foveadent.foid.matching.index import Index
from foveadent.foid.matching.keypoints import Keypoints, find_keypoints, match_keypoints
from foveadent.foid.network import FoidNetwork
from foveadent.foid.ranking import RecordMatch, compare_best
from foveadent.foid.scan import Scan
from foveadent.foid.search import Judge, search, ways_of
from foveadent.radiograph.mount import Box

PIXELS, UNTRAINED, EMBEDDING = "pixel correlation", "untrained encoder", "embedding"
KEYPOINTS, LOCAL, RERANKED = "keypoints alone", "local features", "re-ranked"
METHODS = (PIXELS, UNTRAINED, EMBEDDING, KEYPOINTS, LOCAL, RERANKED)
FOR_INTRAORAL = (PIXELS, EMBEDDING, KEYPOINTS, RERANKED)

_HELD_SCANS = 600
_PLAY = 20  # Of the pixel correlation with an intraoral film, in pixels of a millimetre


class Methods:
    """Holds a gallery of samples. Each of their films is a record, whose place is its key.

    `LOCAL` is the score without its learned part, with every record in place of a shortlist.
    """

    def __init__(self, describer: Describer, gallery: Sequence[Sample]) -> None:
        self._describer = describer
        self.records = [(each, film) for each in gallery for film in range(len(each.ways))]
        self._indexes: dict[str, Index] = {}
        self._ways = lru_cache(1)(lambda q: ways_of(describer, map(q.scans, range(len(q.ways)))))
        self._matches = lru_cache(1)(self._match_all)
        self._scan = lru_cache(_HELD_SCANS)(lambda each, film: each.scans(film)[0])
        self._keypoints = cache(Sample.keypoints)
        self._small = cache(lambda key: _small(self.scan(key)))

    def person(self, key: int) -> str:
        return self.records[key][0].film.person

    def keypoints(self, key: int) -> Keypoints:
        return self._keypoints(*self.records[key])

    def scan(self, key: int) -> Scan:
        return self._scan(*self.records[key])

    def order(self, method: str, query: Sample, keys: Array) -> list[int]:
        """`keys`, best first, by any method but re-ranking. Ties fall at random."""
        ties = np.random.default_rng(0).random(len(keys))
        if method == LOCAL:
            matches = [self._matches(query)[key] for key in keys[ties.argsort()]]
            local = Calibration(0, 0.5, 1)
            return [match.key for match in compare_best(matches, self, 1, local)]
        if method == KEYPOINTS:
            scores = np.array([len(match.pairs[0]) for match in self._matches(query)])
        elif self.is_by_tooth(query):
            scores = self._by_tooth(method, query)
        else:
            learned = method == EMBEDDING
            vector = (
                self._ways(query)[0].description.embedding
                if learned
                else self._vector(method, query)
            )
            scores = self._index(method).similarities(vector[None])[0]
        return list(keys[np.lexsort((ties, -scores[keys]))].tolist())

    def search(self, query: Sample, keys: Array) -> list[RecordMatch]:
        """What `identify` does."""
        index, calibration = self._index(EMBEDDING).part(keys.tolist()), self._describer.calibration
        matches = search(self._ways(query), index, self, people=1, calibration=calibration)
        return self.judge(matches).ordered(matches)

    def judge(self, matches: Sequence[RecordMatch]) -> Judge:
        return Judge(matches, self._index(EMBEDDING), self, self._describer.calibration)

    def with_the_rest(
        self, matches: Sequence[RecordMatch], query: Sample, keys: Array
    ) -> list[int]:
        """The keys of a search's `matches`, and then the others by their learned similarity."""
        rest = self.order(EMBEDDING, query, keys)
        return list(
            dict.fromkeys(
                [*(each.key for match in matches for each in (match, *match.more)), *rest]
            )
        )

    def is_by_tooth(self, query: Sample) -> bool:
        return self._ways(query)[0].description.scan.intraoral or bool(
            self._index(EMBEDDING).intraoral
        )

    def _by_tooth(self, method: str, query: Sample) -> Array:
        """The best of the query's ways. The baselines are given the film as it was laid and turned
        over by the product, which is more than they could find by themselves.
        """
        ways = [way.description for way in self._ways(query)]
        if method == EMBEDDING:
            vectors = self._index(EMBEDDING).vectors
            return np.asarray(np.max([pair_teeth(way.embedding, vectors).fit for way in ways], 0))
        ours, keys = [_small(way.scan) for way in ways[:2]], range(len(self.records))
        return np.array([max(_slid(each, self._small(key)) for each in ours) for key in keys])

    def _match_all(self, query: Sample) -> list[RecordMatch]:
        given, keys = self._ways(query)[0].description, range(len(self.records))
        ours = [query.keypoints()]
        if self.is_by_tooth(query):
            ours.append(find_keypoints(given.scan.mirrored()))
        pairs = (
            max((match_keypoints(e, self.keypoints(key)) for e in ours), key=lambda p: len(p[0]))
            for key in keys
        )
        return [RecordMatch(key, False, 0, each, given) for key, each in enumerate(pairs)]

    def _index(self, method: str) -> Index:
        if method not in self._indexes:
            keys, slots = np.arange(len(self.records)), self._describer.network.slots
            vectors, intraoral = [], set()
            for key, (sample, film) in enumerate(self.records):
                vectors.append(self._vector(method, sample, film))
                intraoral |= {key} if method == EMBEDDING and self.scan(key).intraoral else set()
            slots = 1 if method == PIXELS else slots
            self._indexes[method] = Index(keys, np.stack(vectors), slots, frozenset(intraoral))
        return self._indexes[method]

    def _vector(self, method: str, sample: Sample, film: int = 0) -> Array:
        if method == PIXELS:
            return sample.read("thumbnail")
        describer = self._untrained if method == UNTRAINED else self._describer
        return describer.describe(self._scan(sample, film)).embedding

    @cached_property
    def _untrained(self) -> Describer:
        """The same patches and encoder with random weights, and equal attention."""
        network = copy.deepcopy(self._describer.network)
        encoder = network.encoder if isinstance(network, FoidNetwork) else network
        with torch.random.fork_rng():
            torch.manual_seed(0)
            for module in encoder.modules():
                getattr(module, "reset_parameters", lambda: None)()
        if isinstance(network, FoidNetwork):
            if network.slots == 1:
                network.aggregator.centre.zero_()
                torch.nn.init.eye_(network.aggregator.whitening)
            network.aggregator.blocks = torch.nn.ModuleList()
        return replace(self._describer, network=network)


def _small(scan: Scan) -> tuple[Array, Box]:
    """At a millimetre a pixel, and the part that the film fills. The rest is its mean."""
    small, shown = scan.smoothed(0.5, shrink=4), scan.pixels[::4, ::4]
    return np.where(shown > 0, small, small[shown > 0].mean()), Box.around(shown.copy())


def _slid(first: tuple[Array, Box], second: tuple[Array, Box]) -> float:
    """The best correlation of the smaller film with the other, near the place where it lies."""
    (film, box), (other, _) = sorted((first, second), key=lambda each: each[1].area)
    area = Box(*np.add(box, [0, 0, 2 * _PLAY, 2 * _PLAY])).of(np.pad(other, _PLAY, "edge"))
    return float(cv2.matchTemplate(area, box.of(film), cv2.TM_CCOEFF_NORMED).max())
