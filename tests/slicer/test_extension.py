import os
import re
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

from foveadent.foid.evaluation.second_exposure import second_exposure
from foveadent.radiograph import read_label_map, read_radiograph
from tests.pacs.peers import archive
from tests.radiograph.builders import write_dicom
from tests.services import as_dicom, free_port, running

INSIDE = Path(__file__).with_name("inside")
MODULE = Path(__file__).parents[2] / "slicer_extension/Foveadent"
SLICER_PYTHON = Path(sys.prefix, "slicer/bin/python")
DETECTOR = {"ImagerPixelSpacing": [0.1, 0.1]}
FORMS = {
    "plain": DETECTOR,
    "calibrated": {
        **DETECTOR,
        "PixelSpacing": [0.09, 0.09],
        "PixelSpacingCalibrationType": "FIDUCIAL",
    },
    "unequal": {"ImagerPixelSpacing": [0.1, 0.11]},
    "negative": {**DETECTOR, "negative": True},
    "shifted": {
        **DETECTOR,
        "ImagePositionPatient": [-80, 35, 12],
        "ImageOrientationPatient": [1, 0, 0, 0, 1, 0],
    },
}


def test_the_module_on_slicers_libraries(cli, data, tmp_path):
    """CHECK_PICTURES names a folder for the screenshots."""
    if not SLICER_PYTHON.exists():
        pytest.skip("needs slicer-core, which scripts/test installs")
    files = [
        as_dicom(data / "isbi2015/images/151.jpg", tmp_path / f"{name}.dcm", **tags)
        for name, tags in FORMS.items()
    ]
    cli("landmark", *files, "--out", tmp_path / "results")
    as_dicom(data / "isbi2015/images/152.jpg", tmp_path / "studies/sample.dcm", **DETECTOR)
    film = data / "ufba425/images/cate1-00044.jpg"
    as_dicom(film, tmp_path / "ante.dcm", ImagerPixelSpacing=[0.25, 0.44])
    labels = read_label_map(data / "ufba425/masks/cate1-00044.png")
    later, _ = second_exposure(read_radiograph(film).pixels, labels, np.random.default_rng(0))
    write_dicom(tmp_path / "post.dcm", np.rint(later * 255).astype(np.uint8))

    serve = (
        "serve",
        "--port",
        0,
        "--studies",
        tmp_path / "studies",
        "--gallery",
        tmp_path / "gallery",
    )
    with archive() as pacs, running(tmp_path / "log", *serve, "--send-to", pacs.address) as server:
        environment = {
            "CHECK_FOLDER": str(tmp_path),
            "CHECK_SERVER": f"127.0.0.1:{server.port}",
            "CHECK_NO_SERVER": f"127.0.0.1:{free_port()}",
            "PYTHONPATH": os.pathsep.join(map(str, [INSIDE, MODULE])),
            "QT_QPA_PLATFORM": "offscreen",
            "VTK_DEFAULT_OPENGL_WINDOW": "vtkEGLRenderWindow",
            "XDG_CONFIG_HOME": str(tmp_path),
        }
        inherited = {key: value for key, value in os.environ.items() if not key.startswith("QT_")}
        checks = [
            SLICER_PYTHON,
            "-m",
            "pytest",
            "-q",
            "--tb=short",
            "--noconftest",
            INSIDE / "check_module.py",
        ]
        run = subprocess.run(
            checks, env=inherited | environment, capture_output=True, text=True, timeout=900
        )
    assert run.returncode == 0, run.stdout + run.stderr
    assert [each.VerificationFlag for each in pacs.stored if each.Modality == "SR"] == ["VERIFIED"]


def test_cmake_lists_every_script_and_none_imports_the_package():
    scripts = {path.relative_to(MODULE).as_posix() for path in MODULE.glob("*/*.py")}
    assert set(re.findall(r"FoveadentLib/\S+", (MODULE / "CMakeLists.txt").read_text())) == scripts
    assert not any(
        re.search(r"(from|import) foveadent", path.read_text()) for path in MODULE.rglob("*.py")
    )
