import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from foveadent.foid.intraoral.pairing import pair_teeth
from foveadent.foid.scan import KEY_POINTS

SLOTS = len(KEY_POINTS)


def film_of(person, slots, at):
    film = np.zeros_like(person)
    film[at] = person[slots]
    return film.ravel()


@given(first=st.integers(0, 13), jaw=st.sampled_from([0, 16]), shift=st.integers(-3, 3))
def test_three_teeth_find_their_person_whatever_their_numbers(first, jaw, shift):
    everyone = np.random.default_rng(first).normal(size=(60, SLOTS, 64))
    slots = jaw + np.arange(first, first + 3)
    at = slots + np.clip(shift, -first, 13 - first)
    found = pair_teeth(film_of(everyone[41], slots, at), everyone.reshape(60, -1))
    assert found.fit.argmax() == 41
    assert found.partners[41, at].tolist() == slots.tolist()
    assert np.count_nonzero(found.partners[41] >= 0) == 3
    assert found.cosines[41, at] == pytest.approx(1, abs=1e-5)


def test_a_gap_that_only_one_numbering_has_is_bridged():
    person = np.random.default_rng(0).normal(size=(SLOTS, 64))
    found = pair_teeth(film_of(person, [3, 4, 5], [3, 4, 6]), person.reshape(1, -1))
    assert found.partners[0, [3, 4, 6]].tolist() == [3, 4, 5]


def test_films_of_different_jaws_do_not_pair():
    person = np.random.default_rng(0).normal(size=(SLOTS, 64))
    found = pair_teeth(film_of(person, [3], [3]), film_of(person, [3], [19])[None])
    assert (found.fit[0], found.partners.max()) == (-np.inf, -1)
