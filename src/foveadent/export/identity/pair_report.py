"""One pair as a PDF for a reconciliation board."""

from collections.abc import Iterator, Mapping
from datetime import UTC, datetime
from itertools import product
from pathlib import PureWindowsPath
from typing import Any

import cv2

from foveadent.arrays import Array
from foveadent.export.formats.typesetting import typeset
from foveadent.export.identity.odontogram import chart_svg, match_svg
from foveadent.export.identity.pictures import Pictures, as_stored, close_up
from foveadent.export.identity.report import overlay, shared_box, tooth_kind, tooth_place
from foveadent.export.identity.wording import chart_facts, film_facts, tooth_rows
from foveadent.foid.dental_work import Work
from foveadent.foid.matching.calibration import Extent
from foveadent.foid.matching.findings import Finding, Observation
from foveadent.gallery.casework.details import age_words
from foveadent.gallery.charts.codes import state_words
from foveadent.gallery.charts.match import NOT_CALIBRATED
from foveadent.gallery.evidence import LINK
from foveadent.gallery.model import Conclusion, Person, PersonDetails, Phase, Status
from foveadent.gallery.pair import Film, PairEvidence
from foveadent.gallery.search import dates_conflict
from foveadent.gallery.shortlist import RankedCandidate
from foveadent.panoramic.notation import FDI_NUMBERS, label_name, place_of

_TOOTH_PX = (80, 136)
_SEXES = {"M": "male", "F": "female", "O": "other"}
# The query is the post-mortem film, and the record the ante-mortem one.
_OBSERVATIONS = {
    Observation.ONLY_IN_QUERY: "PM only",
    Observation.ONLY_IN_RECORD: "AM only",
    Observation.RESTORED_IN_QUERY: "restored in PM only",
    Observation.RESTORED_IN_RECORD: "restored in AM only",
    Observation.APPLIANCE_IN_QUERY: "appliance in PM only",
    Observation.APPLIANCE_IN_RECORD: "appliance in AM only",
    Observation.PROSTHESIS_IN_QUERY: "in PM only",
    Observation.PROSTHESIS_IN_RECORD: "in AM only",
}
_MEANINGS = {
    Observation.ONLY_IN_QUERY: "In the later film only. It may have erupted or be wrongly "
    "numbered, or this is another person.",
    Observation.RESTORED_IN_RECORD: "Restored in the earlier film only. The restoration may have "
    "been replaced or lost, or this is another person.",
    Observation.ONLY_IN_RECORD: "In the earlier film only, and may have been lost since.",
    Observation.RESTORED_IN_QUERY: "Restored in the later film only, perhaps in between.",
    Observation.APPLIANCE_IN_RECORD: "Brackets or a wire in the earlier film only. They may have "
    "been taken off, and may hide a small filling.",
    Observation.APPLIANCE_IN_QUERY: "Brackets or a wire in the later film only. They may have "
    "been fitted in between, and may hide a small filling.",
    Observation.PROSTHESIS_IN_QUERY: "An implant or a pontic in the later film only, which may "
    "have been fitted in between.",
    Observation.PROSTHESIS_IN_RECORD: "An implant or a pontic in the earlier film only. It may "
    "have been taken out, but no tooth can have grown in its place.",
    Observation.DIFFERENT: "In both films, but unlike. Projection, treatment or another person "
    "can cause that.",
}


def pair_pdf(
    evidence: PairEvidence, found: Mapping[Phase, Pictures], number: int, *, universal: bool = False
) -> bytes:
    return _Report(evidence, found, universal).typeset(number)


class _Report:
    """Gathers the pictures and drawings as it makes the data that names them."""

    def __init__(
        self, pair: PairEvidence, found: Mapping[Phase, Pictures], universal: bool
    ) -> None:
        self._pair, self._found, self._universal = pair, found, universal
        self._pictures: dict[str, Array] = {}
        self._drawings: dict[str, str] = {}

    def typeset(self, number: int) -> bytes:
        pair, match = self._pair, self._pair.chart_match
        examiners = [each for each in pair.current if each.status is Status.STANDING]
        data = {
            "number": str(number),
            "remains": pair.remains_name,
            "person": pair.person.id,
            "incident": pair.person.incident,
            "made": f"{datetime.now(UTC):%Y-%m-%d %H:%M} UTC",
            "parties": _parties(pair),
            "outcome": pair.outcome,
            "film_facts": list(film_facts(pair, universal=self._universal)),
            "chart_facts": list(chart_facts(match)),
            "coverage": " ".join([pair.coverage.words, *_left_out(pair)]),
            "warnings": [*pair.warnings, *(match.warnings if match else ())],
            "films": [self._film(phase, film) for phase, film in pair.films.items() if film],
            "exhibits": [each for phase in Phase for each in self._exhibits(phase)],
            "notation": "Universal" if self._universal else "FDI",
            "compared": pair.candidate and self._compared(pair.candidate),
            "charts": list(self._charts()),
            "chart_teeth": list(tooth_rows(match, universal=self._universal)) if match else [],
            "not_calibrated": NOT_CALIBRATED,
            "discrepancies": list(self._discrepancies()),
            "notes": [note for each in examiners for note in self._notes(each)],
            "links": [
                f"{each.remains}, linked by {each.examiner} on {each.time[:10]}: {each.reason}"
                for each in pair.links
            ],
            "conclusions": list(map(_conclusion, pair.conclusions)),
            "examiners": [each.examiner for each in examiners if not each.by_board],
            "board": next((each.examiner for each in examiners if each.by_board), ""),
            "hashes": list(_hashes(pair)),
        }
        return typeset("pair", data, pictures=self._pictures, drawings=self._drawings)

    def _name(self, fdi: int) -> str:
        return label_name(fdi, universal=self._universal)

    def _shown(self, pixels: Array) -> str:
        self._pictures[name := f"picture-{len(self._pictures)}"] = pixels
        return name

    def _film(self, phase: Phase, film: Film) -> dict[str, Any]:
        original = self._found[phase].film
        picture = self._shown(as_stored(original) if original else film.scan.pixels)
        return {"picture": picture, "title": phase.capitalize(), "is_original": bool(original)}

    def _exhibits(self, phase: Phase) -> Iterator[tuple[str, str]]:
        for each in self._found[phase].exhibits:
            title = f"{phase.capitalize()}: {PureWindowsPath(each.source).name}"
            yield self._shown(as_stored(each)), title

    def _compared(self, candidate: RankedCandidate) -> dict[str, Any]:
        # Of two with one number, the graver is shown.
        findings = {f.fdi: f for f in sorted(candidate.findings, key=lambda f: f.needs_review)}
        beside, is_intraoral = [], candidate.comparison.extent is Extent.INTRAORAL
        for pair in candidate.film_pairs:
            query, registered = pair.query.scan, pair.registered()
            field, box = pair.comparison.registration.field(), shared_box(pair)
            for finding in (each for each in pair.own_findings if each is findings[each.fdi]):
                place = tooth_place(finding, query, pair.scan, field)
                for side, pixels in (("am", registered), ("pm", query.pixels)):
                    tooth = cv2.getRectSubPix(pixels, _TOOTH_PX, place)
                    self._pictures[f"{side}-{finding.fdi}"] = tooth
            three = registered, query.pixels, overlay(query.pixels, registered)
            beside.append(
                {
                    "pictures": [
                        self._shown(box.of(each)) for each in three[0 if is_intraoral else 2 :]
                    ],
                    "names": [
                        PureWindowsPath(each.source).name for each in (pair.record, pair.film)
                    ],
                    "mirrored": pair.mirrored,
                }
            )
        return {
            "is_intraoral": is_intraoral,
            "beside": beside,
            "mirrored": candidate.mirrored,
            "teeth": [self._tooth(fdi, findings.get(fdi)) for fdi in FDI_NUMBERS],
        }

    def _tooth(self, fdi: int, finding: Finding | None) -> dict[str, Any]:
        cell = {"fdi": fdi, "number": self._name(fdi)}
        if finding is None:
            scans = [film.scan for film in self._pair.films.values() if film]
            is_hidden = any(fdi in scan.out_of_view for scan in scans)
            return cell | {
                "kind": "none",
                "lines": ["not shown by both" if is_hidden else "found in neither"],
            }
        lines = [_OBSERVATIONS.get(finding.observation, finding.observation.value)]
        if finding.likeness is not None:
            lines.append(f"{finding.likeness:.2f}")
        made = (
            e
            for e in (*finding.query_work, *finding.record_work)
            if e in (Work.IMPLANT, Work.PONTIC)
        )
        lines += [f"{work}?" for work in finding.shared_work or dict.fromkeys(made)]
        if finding.record_fdi not in (None, fdi):
            lines.append(f"{self._name(finding.record_fdi or fdi)} in AM")
        return cell | {"kind": tooth_kind(finding), "lines": lines}

    def _charts(self) -> Iterator[tuple[str, str]]:
        """Both in one drawing if they were ranked, and else each that a person has written."""
        charts = {phase: chart for phase, chart in self._pair.charts.items() if chart}
        sources = {
            phase: f"{phase.capitalize()}: {chart.source}, {chart.charted or 'undated'}."
            for phase, chart in charts.items()
        }
        if match := self._pair.chart_match:
            self._drawings["charts"] = match_svg(match, universal=self._universal)
            yield "charts", " ".join(sources.values())
            return
        for phase, chart in charts.items():
            self._drawings[phase] = chart_svg(chart, universal=self._universal)
            yield phase, sources[phase]

    def _notes(self, conclusion: Conclusion) -> Iterator[dict[str, Any]]:
        pair = self._pair
        scans = {phase: film and film.scan for phase, film in pair.films.items()}
        scans |= {Phase.POST_MORTEM: pair.candidate.query.scan} if pair.candidate else {}
        for fdi, kind, text in conclusion.teeth:
            states = {
                p: chart and chart.places.get(place_of(fdi)) for p, chart in pair.charts.items()
            }
            yield {
                "tooth": self._name(fdi),
                "kind": kind.capitalize(),
                "text": text,
                "examiner": conclusion.author,
                "sides": [
                    {
                        "picture": (scan := scans[phase]) and self._shown(close_up(scan, fdi)),
                        "state": state_words(state, fdi) + "?" * state.proposed if state else "",
                    }
                    for phase, state in states.items()
                ],
            }

    def _discrepancies(self) -> Iterator[tuple[str, str, str]]:
        """What it is about, its weight and its meaning, the gravest first."""
        candidate, shortlist, match = (
            self._pair.candidate,
            self._pair.shortlist,
            self._pair.chart_match,
        )
        for words in self._pair.discrepancies:
            yield "Sex or age", "To review", f"{words.capitalize()}."
        conflicts = [t.place for t in (match.teeth if match else ()) if t.relation == "conflicts"]
        if conflicts:
            meaning = "Time cannot lead from the one chart to the other. Either may be in error."
            yield self._teeth(conflicts), "To review", meaning
        if not (candidate and shortlist):
            return
        if dates_conflict(Phase.POST_MORTEM, shortlist.acquired, candidate.record):
            yield "Dates", "To review", "The ante-mortem film is dated after the post-mortem one."
        if candidate.mirrored and candidate.convincing:
            yield "Sides", "To review", "The films match only when one is turned over."
        weights = {False: "To review", True: "Explainable", None: "Unlike"}
        for (observation, meaning), explainable in product(_MEANINGS.items(), weights):
            own = (f for f in candidate.findings if f.observation is observation)
            if teeth := [each.fdi for each in own if each.explainable is explainable]:
                yield self._teeth(teeth), weights[explainable], meaning

    def _teeth(self, numbers: list[int]) -> str:
        names = sorted(map(self._name, numbers), key=int)
        return f"{'Teeth' if names[1:] else 'Tooth'} {', '.join(names)}"


def _parties(evidence: PairEvidence) -> list[tuple[str, str, str]]:
    """Rows of a label, and what is known before and after death."""
    ante, post = (_party(who, evidence.films[phase]) for phase, who in evidence.sides.items())
    return [(label, str(ante[label] or "-"), str(post[label] or "-")) for label in ante]


def _party(who: Person | None, film: Film | None) -> dict[str, object]:
    details = who.details if who else PersonDetails()
    return {
        "Id": who.id if who else "not enrolled",
        "Name": " ".join(details.name.replace("^", " ").split()),
        "Sex": _SEXES.get(details.sex),
        "Born": details.birth_date,
        "Age": age_words(details.age),
        "Holds": who and who.holds,
        "Film taken": film and film.acquired,
        "File": film and film.source,
    }


def _left_out(evidence: PairEvidence) -> Iterator[str]:
    if ids := [each.person for each in evidence.coverage.unsearched]:
        yield f"Not searched: {', '.join(ids)}."
    if count := len(evidence.coverage.unassigned):
        yield f"Files that are nobody's yet: {count}."


def _hashes(evidence: PairEvidence) -> Iterator[tuple[str, str, str]]:
    """What it is, its hash, and the conclusions that rest on it."""
    people = filter(None, evidence.sides.values())
    files = [file for who in people for file in who.files]
    names = {file.sha256: f" {PureWindowsPath(file.source).name}" for file in files}
    rested = {each.number: {e.sha256 for e in each.evidence} for each in evidence.current}
    earlier = (item for each in evidence.current for item in each.evidence)
    held = {item.sha256 for item in evidence.evidence}
    for phase, kind, sha256 in (
        *evidence.evidence,
        *sorted({e for e in earlier if e.sha256 not in held}),
    ):
        label = f"{phase.capitalize()} {kind}{names.get(sha256, '')}"
        numbers = ", ".join(str(number) for number, own in rested.items() if sha256 in own)
        if kind != LINK:
            yield label + ", no longer held" * (sha256 not in held), sha256 or "erased", numbers
    if evidence.shortlist:
        model = evidence.shortlist.model
        yield f"Weights of {model.name}", model.weights_sha256, ""


def _conclusion(conclusion: Conclusion) -> dict[str, Any]:
    notes = [conclusion.note, conclusion.reason and f"Reason: {conclusion.reason}"]
    if conclusion.verdict == "identified" and conclusion.supported is False:
        notes.append("No convincing match of films supports it.")
    if gone := conclusion.withdrawal:
        notes.append(f"Withdrawn by {gone.examiner} on {gone.time[:10]}. {gone.note}")
    return {
        "number": str(conclusion.number),
        "date": conclusion.time[:10],
        "examiner": conclusion.author,
        "verdict": conclusion.shown_verdict,
        "status": conclusion.status.value,
        "stands": conclusion.status is Status.STANDING,
        "notes": [line for note in notes for line in note.splitlines() if line.strip()],
    }
