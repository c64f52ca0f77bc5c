import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from foveadent.errors import InputError
from foveadent.labels import read_points
from foveadent.radiograph import ViewerGeometry

GEOMETRY = ViewerGeometry(spacing=(0.5, 0.25, 1), origin=(10, 20, 0))
POINTS = {"S": (100.0, 200.0), "N": (31.0, 42.0)}


def markups(system, s, n, **more):
    points = [
        {"label": "S", "position": s},
        {"label": "A", "position": [0, 0, 0], "positionStatus": "undefined"},
        {"label": "B", "position": [1, 2, 0], "positionStatus": "missing"},
        {"label": "N", "position": n, "positionStatus": "defined"},
    ]
    ruler = {"type": "Line", "controlPoints": [{"label": "L-1", "position": [1, 2, 0]}]}
    markup = {"type": "Fiducial", "coordinateSystem": system, "controlPoints": points} | more
    return json.dumps({"markups": [ruler, markup]})


def fcsv(system, sign):
    return (
        f"# Markups fiducial file version = 5.6\n# CoordinateSystem = {system}\n"
        "# columns = id,x,y,z,ow,ox,oy,oz,vis,sel,lock,label,desc,associatedNodeID\n"
        f'1,{sign}60,{sign}70,0,0,0,0,1,1,1,0,S,"sella, centre",\n'
        "2,0,0,0,0,0,0,1,1,1,0,A,,,0,0\n"
        f"3,{sign}25.5,{sign}30.5,0,0,0,0,1,1,1,0,N,,,2,0\n"
    )


FILES = {
    "lps.mrk.json": markups("LPS", [60, 70, 0], [25.5, 30.5, 0]),
    "ras.mrk.json": markups("RAS", [-60, -70, 0], [-25.5, -30.5, 0.5]),
    "um.mrk.json": markups("LPS", [6e4, 7e4, 0], [25500, 30500, 0], coordinateUnits="um"),
    "lps.fcsv": fcsv("LPS", ""),
    "ras.fcsv": fcsv("RAS", "-"),
    "old.fcsv": fcsv("0", "-"),
    "challenge.txt": "100,200\r\n31,42\r\n3\r\n1\r\n",
    "spaces.txt": "100.0  200\n31 42",
    "table.csv": "Name;X;Y;note\ns;100;200,0;sure\nA;;\nB;-1;-1\nn;31;42",
    "wide.csv": "S_x,S_y,N_x,N_y\n100,200,31,42",
    "slicer.csv": "label,r,a,s,defined\nS,-60,-70,0,1\nA,0,0,0,0\nN,-25.5,-30.5,0,1",
    "result.json": json.dumps(
        {"landmarks": [{"name": n, "x": x, "y": y} for n, (x, y) in POINTS.items()]}
    ),
}


def read(folder, name, text, names=("S", "N")):
    (folder / name).write_text(text)
    return read_points(folder / name, GEOMETRY, names=names)


@pytest.mark.parametrize("name", FILES)
def test_every_format_gives_the_same_pixels(tmp_path, name):
    points = read(tmp_path, name, FILES[name])
    assert points == {name: pytest.approx(point) for name, point in POINTS.items()}


def test_lines_are_numbered_where_no_names_are_given(tmp_path):
    assert list(read(tmp_path, "a.txt", "1,2\n0,0\n5,6", names=())) == ["1", "3"]


def test_letter_case_is_kept_where_it_tells_points_apart(tmp_path):
    points = read(tmp_path, "a.csv", "name,x,y\nn,1,2\nN,3,4\nTip,5,6")
    assert points == {"n": (1, 2), "N": (3, 4), "Tip": (5, 6)}


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("a.txt", "", "empty"),
        ("a.txt", "1,2", "1 points, and 2 were expected"),
        ("a.txt", "1,2\n3\n4,5", "line 3: '4,5' is out of place"),
        ("a.csv", "name,x,y\nS,1,2\nS,3,4", "line 3: 'S' is given twice"),
        ("a.csv", "name,x,y\nS,1,", "line 2: 'S' lacks a coordinate"),
        ("a.csv", "name,x,y\n,1,2", "no name"),
        ("a.csv", "name,x,y\nS,1e300,2", "impossible"),
        ("a.csv", "image,name,x,y\na,S,1,2\nb,S,1,2", "2 images"),
        ("a.fcsv", fcsv("IJK", ""), "LPS or RAS"),
        ("a.fcsv", fcsv("LPS", "")[:-20], "line 6: the row is cut off"),
        ("a.json", FILES["lps.mrk.json"][:-9], "not valid JSON"),
        pytest.param("a.json", "[" * 100_000, "not valid JSON", id="nested"),
        ("a.json", '{"source": "a.dcm", "error": "blank"}', "no points"),
        ("a.json", '{"markups": [3]}', "not a list of objects"),
        ("a.json", markups("LPS", [1, 2], [1, 2, 3]), "three numbers"),
        ("a.json", markups("LPS", [1, float("nan"), 0], [1, 2, 3]), "not a number"),
    ],
)
def test_a_faulty_file_is_refused_with_the_cause(tmp_path, name, text, message):
    with pytest.raises(InputError, match=message):
        read(tmp_path, name, text)


@pytest.mark.parametrize("name", FILES)
def test_a_mangled_file_is_read_or_refused(tmp_path, name):
    text = FILES[name]

    @given(
        st.integers(0, len(text)), st.integers(0, 9), st.text('",;\n\t-.e19[]{}:#xé', max_size=4)
    )
    def check(start, length, insertion):
        try:
            points = read(tmp_path, name, text[:start] + insertion + text[start + length :])
        except InputError:
            return
        assert all(name and abs(x) + abs(y) < 1e9 for name, (x, y) in points.items())

    check()
