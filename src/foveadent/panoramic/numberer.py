"""Numbers teeth with the `tooth_numbering` bundle."""

from pathlib import Path

from foveadent.bundles import parse_model, refusals_unwrapped
from foveadent.bundles.pipeline import Pipeline
from foveadent.panoramic.atlas.templates import BUNDLE
from foveadent.panoramic.dentition import Dentition
from foveadent.radiograph import Radiograph


class ToothNumberer:
    """Loads the shipped model, or one that `foveadent train teeth` wrote, once.

    `jaw` places the jaw landmarks by the "network", by "syn", or by "multi-atlas" SyN.

    >>> ToothNumberer().number(read_radiograph("opg.dcm")).teeth[0].fdi  # doctest: +SKIP
    """

    def __init__(
        self, *, model: Path | None = None, device: str | None = None, jaw: str = "network"
    ) -> None:
        with refusals_unwrapped():
            parser = parse_model(BUNDLE, model, device_name=device, jaw=jaw)
            self._pipeline: Pipeline = parser.get_parsed_content("pipeline")
            self.network = parser.get_parsed_content("network")

    def number(
        self, radiograph: Radiograph, *, mirror: bool = False, check_view: bool = True
    ) -> Dentition:
        """`mirror` swaps the patient's sides.

        Raises `InputError` if the image is not a panoramic and `check_view` is true.
        """
        return self._pipeline(radiograph, mirror=mirror, check_view=check_view)[1]
