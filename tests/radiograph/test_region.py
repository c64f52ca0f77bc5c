import pytest
from hypothesis import given
from hypothesis import strategies as st
from pydicom import Dataset

from foveadent.panoramic.notation import FDI_NUMBERS
from foveadent.radiograph.dicom.intraoral import is_intraoral, region_of
from foveadent.radiograph.region import RegionError, parse_region


@pytest.mark.parametrize(
    ("text", "teeth"),
    [
        ("36", {36}),
        ("36.0", {36}),
        ("tooth 3.6", {36}),
        ("37-35", {35, 36, 37}),
        ("12 to 21", {12, 11, 21}),
        ("14, 15; 46", {14, 15, 46}),
        ("75", {35}),
        ("Lower left molars", {36, 37, 38}),
        ("UR premolars and molars", {14, 15, 16, 17, 18}),
        ("right molar bitewing", {16, 17, 18, 46, 47, 48}),
        ("maxillary anterior", {11, 12, 13, 21, 22, 23}),
        ("quadrant 4", set(range(41, 49))),
    ],
)
def test_a_region_is_read_as_dentists_write_it(text, teeth):
    assert parse_region(text) == teeth


@pytest.mark.parametrize(
    "text", ["", "19", "3", "16-46", "13-Nov", "upper lower", "knee", "left 16"]
)
def test_what_is_no_region_is_refused(text):
    with pytest.raises(RegionError, match="no region"):
        parse_region(text)


@given(st.text("0123456789-., ulrq²٣", max_size=12))
def test_any_text_gives_teeth_or_a_refusal(text):
    try:
        teeth = parse_region(text)
    except RegionError:
        return
    assert teeth and teeth <= set(FDI_NUMBERS)


def coded(value, scheme="SCT", meaning="Zahn", **more):
    item = Dataset()
    item.update(
        {"CodeValue": value, "CodingSchemeDesignator": scheme, "CodeMeaning": meaning, **more}
    )
    return item


@pytest.mark.parametrize(
    ("header", "teeth"),
    [
        ({"PrimaryAnatomicStructureSequence": [coded("866006002"), coded("863898000")]}, {36, 37}),
        ({"PrimaryAnatomicStructureSequence": [coded("T-54210", "SRT")]}, {18}),
        ({"PrimaryAnatomicStructureSequence": [coded("49330006")]}, {35}),
        ({"PrimaryAnatomicStructureSequence": [coded("24", "ISO3950")]}, {24}),
        (
            {
                "ImageLaterality": "R",
                "AnatomicRegionSequence": [
                    coded("70925003", AnatomicRegionModifierSequence=[coded("699508001")])
                ],
            },
            {15},
        ),
        ({"AnatomicRegionSequence": [coded("661005")], "ImageLaterality": "B"}, set()),
        ({"PrimaryAnatomicStructureSequence": [coded("x", "99LOCAL")]}, set()),
    ],
)
def test_dicoms_codes_give_the_region(header, teeth):
    dataset = Dataset()
    dataset.update({"Modality": "IO", **header})
    assert (is_intraoral(dataset), region_of(dataset)) == (True, teeth)
