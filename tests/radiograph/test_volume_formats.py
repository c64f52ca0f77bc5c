import nibabel
import numpy as np
import pytest
import SimpleITK as sitk

from foveadent.errors import InputError
from foveadent.radiograph import Scale, read_radiograph
from tests.radiograph.builders import scene, write_itk

GREY = scene(255, np.uint8)


@pytest.mark.parametrize("version", [nibabel.Nifti1Image, nibabel.Nifti2Image])
def test_nifti_units_become_millimetres(tmp_path, version):
    image = version(scene(3000, np.int16).T - 1000, np.diag([100.0, 200, 1, 1]))
    image.header.set_xyzt_units("micron")
    nibabel.save(image, tmp_path / "a.nii")
    radiograph = read_radiograph(tmp_path / "a.nii")
    assert radiograph.scale == Scale((0.1, 0.2), "header")
    np.testing.assert_allclose(radiograph.pixels, scene(), atol=3e-4)


@pytest.mark.parametrize("name", ["a.nii", "a.nrrd", "a.mha"])
def test_rgb_becomes_grey(tmp_path, name):
    sitk.WriteImage(sitk.GetImageFromArray(np.dstack([GREY] * 3), isVector=True), tmp_path / name)
    np.testing.assert_allclose(read_radiograph(tmp_path / name).pixels, scene(), atol=0.003)


def test_the_density_of_a_converted_screenshot_is_no_scale(tmp_path):
    radiograph = read_radiograph(write_itk(tmp_path / "a.nrrd", GREY, spacing=(25.4 / 72,) * 2))
    assert radiograph.scale is None
    assert "print density" in radiograph.warnings[0]


@pytest.mark.parametrize("name", ["a.mhd", "a.nhdr"])
class TestPairs:
    def test_the_hash_tells_two_with_equal_headers_apart(self, tmp_path, name):
        first = read_radiograph(write_itk(tmp_path / name, GREY))
        assert read_radiograph(write_itk(tmp_path / name, ~GREY)).sha256 != first.sha256

    def test_a_short_or_missing_data_file_is_refused(self, tmp_path, name):
        path = write_itk(tmp_path / name, GREY)
        (tmp_path / "a.raw").write_bytes(bytes(100))
        with pytest.raises(InputError, match="cut off"):
            read_radiograph(path)
        (tmp_path / "a.raw").unlink()
        with pytest.raises(InputError, match="data file is missing"):
            read_radiograph(path)

    @pytest.mark.parametrize("target", ["../a.raw", "{folder}/a.raw", "link.raw"])
    def test_the_data_file_cannot_be_outside_the_folder(self, tmp_path, name, target):
        header = write_itk(tmp_path / name, GREY).read_text()
        inner = tmp_path / "upload"
        inner.mkdir()
        (inner / "link.raw").symlink_to(tmp_path / "a.raw")
        (inner / name).write_text(header.replace("a.raw", target.format(folder=tmp_path)))
        with pytest.raises(InputError, match="outside its own folder"):
            read_radiograph(inner / name)


def test_a_comment_cannot_pose_as_the_data_file(tmp_path):
    path = write_itk(tmp_path / "a.mhd", GREY)
    path.write_text(path.read_text().replace("DimS", "Comment = ElementDataFile = LOCAL\nDimS"))
    with pytest.raises(InputError, match="does not name its data"):
        read_radiograph(path)
