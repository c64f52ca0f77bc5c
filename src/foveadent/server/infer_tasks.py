"""The three bundles as MONAI Label's infer tasks, with the command line's answers."""

from abc import abstractmethod
from collections.abc import Callable, Collection
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

from monailabel.interfaces.tasks.infer_v2 import InferTask

from foveadent.ceph.analysis.analyzer import Analyzer
from foveadent.ceph.case import Case
from foveadent.errors import Message, warnings_json
from foveadent.export.ceph.result import tracing_json
from foveadent.export.writers.teeth import dentition_json, teeth_segmentation
from foveadent.export.writers.tracing import tracing_markups
from foveadent.foid.corrections import Corrections, read_corrections
from foveadent.gallery.shortlist import Shortlist
from foveadent.panoramic.notation import LABELS, label_name
from foveadent.radiograph import Radiograph, read_radiograph
from foveadent.server import parameters
from foveadent.services.models import Models
from foveadent.studies.catalogue import Image
from foveadent.studies.collection import Studies
from foveadent.studies.learning.convention import WorkspaceConvention
from foveadent.studies.review import record_dentition, record_tracing

# MONAI Label's Slicer plugin gives the value n the nth name, so the gaps need names too.
_EVERY_VALUE = {
    label_name(value) if value in LABELS else f"unused {value}": value
    for value in range(1, max(LABELS) + 1)
}


class RequestImage(NamedTuple):
    """A request's image. `image` is set for one of the studies, and `label` if one was sent."""

    path: Path
    name: str
    image: Image | None = None
    label: Path | None = None

    def read(self) -> Radiograph:
        return replace(read_radiograph(self.path), source=self.name)

    def corrections(self, radiograph: Radiograph) -> Corrections | None:
        return read_corrections(self.label, radiograph) if self.label else None


class InferResult(NamedTuple):
    """The JSON object, and the label file for a client that asks for one."""

    result: dict[str, Any]
    file_name: str = ""
    content: Callable[[], bytes] | None = None


class BundleTask(InferTask):
    def __init__(
        self, models: Models, description: str, labels: Collection[str], kind: str = "others"
    ) -> None:
        super().__init__(kind, labels, 2, description)
        self.models = models

    def is_valid(self) -> bool:
        return True

    def __call__(self, request: dict[str, Any]) -> tuple[None, dict[str, Any]]:
        """For MONAI Label's own callers, who give a path that they have resolved."""
        path = Path(request["image"])
        return None, self.answer(RequestImage(path, path.name), request).result

    @abstractmethod
    def answer(self, given: RequestImage, params: dict[str, Any]) -> InferResult: ...


class Landmarks(BundleTask):
    def __init__(
        self, models: Models, studies: Studies, analyzer: Analyzer, convention: WorkspaceConvention
    ) -> None:
        super().__init__(models, "Traces and analyses a lateral cephalogram", [])
        self._studies, self._analyzer, self._convention = studies, analyzer, convention

    def info(self) -> dict[str, Any]:
        models = self.models
        return {**super().info(), "labels": list(models.names), "convention": models.convention}

    def answer(self, given: RequestImage, params: dict[str, Any]) -> InferResult:
        asked, radiograph, tracer = parameters.Tracing(**params), given.read(), self.models.tracer
        if not asked.header_spacing and radiograph.scale and radiograph.scale.source == "header":
            radiograph = replace(radiograph, scale=None)
        convention = asked.convention or self._convention.followed
        visit = Case(radiograph, asked).traced(
            tracer, fixed=asked.fixed, check_view=asked.check_view, convention=convention
        )
        if given.image and asked.check_view and not asked.fixed:
            record_tracing(self._studies, given.image, radiograph, visit.tracing)
        result = {**tracing_json(self._analyzer.analyze(visit)), "size": _size(radiograph)}
        return InferResult(result, "landmarks.mrk.json", lambda: tracing_markups(visit).encode())


class Teeth(BundleTask):
    def __init__(self, models: Models, studies: Studies) -> None:
        values = {label_name(label): label for label in LABELS}
        super().__init__(models, "Numbers the teeth of a panoramic", values, "segmentation")
        self._studies = studies

    def answer(self, given: RequestImage, params: dict[str, Any]) -> InferResult:
        asked, radiograph = parameters.Numbering(**params), given.read()
        dentition = self.models.numberer.number(radiograph, **dict(asked))
        if given.image and asked == parameters.Numbering():
            record_dentition(self._studies, given.image, dentition)
        result = {**dentition_json(dentition), "size": _size(radiograph)}
        if "client_id" in params:
            result["label_names"] = _EVERY_VALUE
        return InferResult(
            result, "teeth.seg.nrrd", lambda: teeth_segmentation(radiograph, dentition)
        )


class Identity(BundleTask):
    def __init__(self, models: Models) -> None:
        super().__init__(models, "Ranks the gallery's people as candidates for a radiograph", [])

    def answer(self, given: RequestImage, params: dict[str, Any]) -> InferResult:
        """Without a gallery, the answer is the embedding."""
        if self.models.gallery is not None:
            return InferResult(self.search(given, parameters.Search(**params)).to_json())
        describer, radiograph = self.models.describer, given.read()
        scan, dentition = describer.scan(radiograph, corrections=given.corrections(radiograph))
        result = {
            "source": given.name,
            **describer.describe(scan).to_json(),
            **describer.model.to_json(),
        }
        unsearched = Message(
            "no-gallery",
            "Nobody was searched: the server has no gallery.",
            "Ask its administrator for one.",
        )
        return InferResult({**result, **warnings_json([*dentition.warnings, unsearched])})

    def search(self, given: RequestImage, asked: parameters.Search) -> Shortlist:
        identifier, radiograph = self.models.identifier, given.read()
        return identifier.identify(
            radiograph, corrections=given.corrections(radiograph), **dict(asked)
        )


def _size(radiograph: Radiograph) -> list[int]:
    return list(radiograph.pixels.shape[::-1])
