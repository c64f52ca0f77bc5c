import pytest

from foveadent.ceph.scheme import DESCRIPTIONS, standard_name, standard_names


@pytest.mark.parametrize(
    ("given", "meant"),
    [
        ("soft tissue pogonion", "sPog"),
        ("Pog`", "sPog"),
        (" u1a ", "U1A"),
        ("Pronasale", "Prn"),
        ("Li", "LL"),
        ("LI", "L1"),
        ("li", "li"),
        ("sn", "Sn"),
        ("N'", "sN"),
        ("Hyoid", "Hyoid"),
    ],
)
def test_common_names_are_understood(given, meant):
    assert standard_name(given) == meant


def test_no_alias_takes_a_standard_name():
    assert [standard_name(name) for name in DESCRIPTIONS] == list(DESCRIPTIONS)


def test_two_names_for_one_point_stay_two_points():
    assert standard_names(["Sella", "S"]) == {"S": "S", "Sella": "Sella"}
