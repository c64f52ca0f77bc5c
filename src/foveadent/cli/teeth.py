"""`foveadent teeth`."""

from pathlib import Path
from typing import Any

import click

from foveadent.cli import options
from foveadent.cli.start import load_libraries, run_batch


@click.command("teeth")
@options.inputs
@options.out
@options.as_json
@options.dicom
@options.mirror
@options.universal
@options.jaw
@options.check_view
@options.model
@options.device
def command(
    inputs: tuple[Path, ...],
    out: Path | None,
    as_json: bool,
    dicom: bool,
    mirror: bool,
    universal: bool,
    check_view: bool,
    **numbering: Any,
) -> None:
    """Number the teeth and find the jaw landmarks on panoramics.

    With --out, each image gets an overlay, a dental chart, a Slicer segmentation, markups and
    JSON, and the batch gets a CSV table. Without it, nothing is written.
    """
    if dicom and not out:
        raise click.UsageError("--dicom is for result files. Give --out as well.")

    load_libraries()
    from foveadent.cli.ahead import sharing_cores, working_ahead
    from foveadent.export.writers.folder import Rendered
    from foveadent.export.writers.teeth import TeethWriter
    from foveadent.panoramic.numberer import ToothNumberer
    from foveadent.radiograph import find_images
    from foveadent.radiograph.presentation import PresentationStates

    paths = find_images(inputs)
    writer = TeethWriter(out, paths, universal=universal, dicom=dicom)
    states = PresentationStates(inputs)

    def number(path: Path) -> Rendered:
        radiograph = states.read(path)
        dentition = numberer.number(radiograph, mirror=mirror, check_view=check_view)
        return writer.render(radiograph, dentition)

    with sharing_cores(len(paths)) as workers:
        numberer = ToothNumberer(**numbering)
        with working_ahead(number, paths, workers) as numbered:
            run_batch(writer, paths, lambda _: numbered(), as_json)
