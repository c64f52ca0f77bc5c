"""Enrols, searches, reconciles and reindexes a gallery with the `foid` bundle."""

import hashlib
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from datetime import date
from pathlib import Path
from typing import Any

from tqdm import tqdm

from foveadent.bundles.folders import model_folder
from foveadent.bundles.weights import WEIGHTS
from foveadent.errors import InputError, Message, TooLargeError
from foveadent.files.hashes import remembered_sha256
from foveadent.foid.corrections import Corrections, renumbered
from foveadent.foid.dental_work import dental_work
from foveadent.foid.describer import Description, Reading, Region, load_describer
from foveadent.foid.intraoral.reader import MOST_FILMS
from foveadent.foid.matching.calibration import FALSE_MATCH_RATE
from foveadent.foid.ranking import DamagedRecordError
from foveadent.gallery import features, naming, reconciliation, reindexing
from foveadent.gallery.casework.concluding import UnsupportedError
from foveadent.gallery.casework.details import check_dates, is_future, parse_details
from foveadent.gallery.casework.exhibits import Original
from foveadent.gallery.charts.proposal import keep_proposal
from foveadent.gallery.charts.search import ChartSearch
from foveadent.gallery.enrolment import Enrolment, EnrolmentRequest
from foveadent.gallery.features import StoredRecords
from foveadent.gallery.model import (
    INTRAORAL,
    Conclusion,
    Person,
    PersonDetails,
    Phase,
    Record,
    Verdict,
)
from foveadent.gallery.pair import PairEvidence, pair_evidence
from foveadent.gallery.people import coverage, read_record
from foveadent.gallery.reconciliation import Reconciliation
from foveadent.gallery.rows import no_such_person, several_incidents
from foveadent.gallery.search import Searcher
from foveadent.gallery.shortlist import Query, QueryFilm, Shortlist
from foveadent.gallery.store import Gallery
from foveadent.gallery.trail import audit
from foveadent.model_store import is_store
from foveadent.panoramic.atlas.templates import BUNDLE as TEETH_BUNDLE
from foveadent.panoramic.dentition import Dentition
from foveadent.radiograph import Radiograph

Described = tuple[Reading, list[Description]]


class Identifier:
    """Loads the shipped model, or one that `foveadent train identity` wrote, once.

    >>> identifier = Identifier(Gallery("case.gallery", create=True))  # doctest: +SKIP
    >>> identifier.enroll(read_radiograph("2019.dcm"), person="P17")  # doctest: +SKIP
    >>> identifier.identify(read_radiograph("found.dcm")).candidates[0].findings  # doctest: +SKIP
    """

    def __init__(
        self, gallery: Gallery, *, model: Path | None = None, device: str | None = None
    ) -> None:
        self.gallery, self._model = gallery, model
        self.describer = load_describer(model=model, device=device)
        self._searcher = Searcher(gallery.database, self.describer)

    def enroll(
        self,
        radiograph: Radiograph,
        *,
        person: str | None = None,
        phase: Phase = Phase.ANTE_MORTEM,
        incident: str = "",
        acquired: date | None = None,
        corrections: Corrections | None = None,
        mirror: bool = False,
        check_view: bool = True,
        dentition: Dentition | None = None,
        details: Mapping[str, Any] | None = None,
        upload: Original | None = None,
        intraoral: bool = False,
        region: Region = None,
        described: Described | None = None,
    ) -> Enrolment:
        """The record is on the disk when this returns. Enrolling an image again changes nothing,
        unless it comes with new `corrections` or `details`, is now said to be a `mirror` image or
        to show a `region`, or its record is damaged.

        An `intraoral` film may have a `region`, such as "36" or "upper left molars". Each film of
        a mount becomes a record.

        `dentition` spares the numbering, if the caller has done it already, and what has been
        `described` spares all the networks. `details` has fields of `PersonDetails`, or the
        record's `acquired`, which replace what the gallery holds. The gallery keeps an `upload`
        whole, since it has no other home.
        """
        details, remarks = details or {}, []
        check_dates(None, acquired := details.get("acquired") or acquired)
        if not acquired and is_future(acquired := radiograph.acquired):
            cause = f"The file's date, {acquired}, lies in the future, so the record has none."
            acquired, remarks = None, [Message("bad-date", cause)]
        request = EnrolmentRequest(
            naming.attribute(radiograph, person),
            incident,
            Phase(phase),
            acquired,
            radiograph.source,
            _sha256(radiograph),
            corrections is not None or mirror,
            self.describer,
            details,
            radiograph.pixel_checksum,
            " ".join(radiograph.patient_orientation or ()),
            upload,
        )
        with self.gallery.database.reading() as connection:
            repeat = request.check(connection)
            is_whole = repeat and request.is_whole(connection, repeat)
        if repeat and is_whole and not (request.corrected or region):
            if not details:
                return repeat
            with self.gallery.database.writing() as connection:
                return request.with_details(connection, repeat)
        reading, films = described or self.describe(
            radiograph,
            intraoral=intraoral or bool(repeat and repeat.record.kind == INTRAORAL),
            region=region,
            corrections=corrections,
            mirror=mirror,
            check_view=check_view,
            dentition=dentition,
        )
        if region and not reading.dentition:
            request = replace(request, corrected=True)

        with self.gallery.database.writing() as connection:
            enrolment = request.write(connection, films, reading.dentition)
        return replace(enrolment, warnings=(*reading.warnings, *remarks, *enrolment.warnings))

    def describe(self, radiograph: Radiograph, **options: Any) -> Described:
        """All of an enrolment that needs no gallery, so that other writers do not wait for it.

        The `options` are those of `enroll` that say how the image is read.
        """
        reading = self.describer.read(radiograph, **options)
        films = [self.describer.describe(scans[0]) for scans in reading.films]
        for film in films:
            _ = film.keypoints, dental_work(film.scan)
        return reading, films

    def identify(
        self,
        radiograph: Radiograph | Record | Sequence[Radiograph],
        *,
        top: int = 10,
        phase: Phase = Phase.POST_MORTEM,
        incident: str | None = None,
        false_match_rate: float = FALSE_MATCH_RATE,
        corrections: Corrections | None = None,
        mirror: bool = False,
        check_view: bool = True,
        sex: str | None = None,
        age: int | str | None = None,
        narrow: bool = False,
        among: Phase | None = None,
        intraoral: bool = False,
        region: Region = None,
    ) -> Shortlist:
        """Ranks the people who have records of the other `phase`, or those `among` a phase, in
        `incident` or in any. The query is an image, or a record with its own phase.

        One person's `intraoral` films count together: those of a mount, those in a list, or all
        that are enrolled as the record's person. `region` is as for `enroll`.

        A candidate who does not fit the `sex` or the `age` (35, 25-40 or 60+) is flagged, and with
        `narrow` is listed only if convincing.
        """
        given = parse_details({"sex": sex or "", "age": str(age or "")})
        if isinstance(radiograph, Record):
            owner = self.gallery.person(radiograph.person, incident=radiograph.incident)
            own = (each for each in owner.searches(radiograph.phase) if radiograph in each)
            query = self._as_query(owner, next(own, [radiograph]))
        else:
            reading: dict[str, Any] = {
                "corrections": corrections,
                "mirror": mirror,
                "check_view": check_view,
            }
            reading |= {"intraoral": intraoral, "region": region}
            query = self._query(radiograph, Phase(phase), **reading)
        born = None if age else query.details.birth_date
        details = PersonDetails("", given["sex"] if sex else query.details.sex, born, given["age"])
        query = replace(query, details=details)
        return self._searcher.search(
            query,
            incident=incident,
            top=top,
            false_match_rate=false_match_rate,
            narrow=narrow,
            among=Phase(among) if among else None,
            with_charts=True,
        )

    def reconcile(
        self,
        *,
        incident: str | None = None,
        top: int = 3,
        false_match_rate: float = FALSE_MATCH_RATE,
        each: Callable[[Record, Shortlist], object] | None = None,
        narrow: bool = False,
    ) -> Reconciliation:
        """Searches with every post-mortem film and chart of `incident`, which may be left out if
        there is only one. The false-match rate holds for all the films, whose searches `each` sees.
        """
        people = self._incident(incident)
        name = people[0].incident
        found = [(one, films) for one in people for films in one.searches(Phase.POST_MORTEM)]
        if not any(Phase.POST_MORTEM in each.phases for each in people):
            raise InputError(
                "There is no post-mortem record.", code="no-post-mortem", remedy="Enrol some."
            )
        if not any(each.records_of(Phase.ANTE_MORTEM) for each in people):
            found = []
        damaged, reach = list[int](), {}
        board = reconciliation.Board(people, self.gallery.conclusions(incident=name))
        for remains, films in tqdm(found, "reconciling", unit="search", disable=None, leave=False):
            try:
                query = self._as_query(remains, films)
            except InputError as error:  # Damaged, or of a kind that the model has not learned
                board.skip(error.message)
                damaged += (record.number for record in films)
                continue
            shortlist = self._searcher.search(
                query,
                incident=name,
                top=max(top, 10),
                false_match_rate=false_match_rate,
                searches=len(found),
                narrow=narrow,
                requested=board.concluded_records(remains),
            )
            if each:
                each(films[0], shortlist)
            board.add(remains, shortlist)
            reach[Phase.ANTE_MORTEM] = shortlist.coverage
        with self.gallery.database.reading() as connection:
            reach = {phase: coverage(connection, phase, name, damaged) for phase in Phase} | reach
            charts = ChartSearch(connection, name)
        board.add_charts(charts, top, narrow)
        return board.result(top, false_match_rate, self.describer.model, reach)

    def compare(
        self,
        person: str,
        remains: str | Radiograph,
        *,
        incident: str | None = None,
        false_match_rate: float = FALSE_MATCH_RATE,
        examiner: str = "",
        **reading: Any,
    ) -> PairEvidence:
        """One pair, wherever it ranks: `person`, and enrolled remains or a post-mortem image.
        Without a film of both, there is no score. The `examiner`'s own verdict is never withheld.

        For an image, `reading` may have those of `identify`'s options that say how it is read.
        """
        missing = self._of_phase(person, incident, Phase.ANTE_MORTEM)
        if isinstance(remains, str):
            body = self._of_phase(remains, incident, Phase.POST_MORTEM)
            queries = [self._as_query(body, films) for films in body.searches(Phase.POST_MORTEM)]
            # As `reconcile` counts them, so that both call the same pairs convincing.
            others = self.gallery.people(incident=body.incident)
            searches = sum(len(each.searches(Phase.POST_MORTEM)) for each in others)
        else:
            body, searches = None, 1
            queries = [self._query(remains, Phase.POST_MORTEM, **reading)]
        shortlists = [
            self._searcher.search(
                query,
                incident=missing.incident if body else incident,
                top=10,
                false_match_rate=false_match_rate,
                searches=searches,
                requested=[record.number for record in missing.records],
            )
            for query in queries
            if missing.records_of(Phase.ANTE_MORTEM)
        ]
        query = None if body else queries[0]
        return pair_evidence(self.gallery.database, missing, body, shortlists, query, examiner)

    def conclude(self, person: str, verdict: Verdict | str, **said: Any) -> Conclusion:
        """As `Gallery.conclude`. If an identification lacks only a match, the films are compared.

        `image` is the one with `query_sha256`, if it is at hand.
        """
        image = said.pop("image", None)
        try:
            return self.gallery.conclude(person, verdict, **said)
        except UnsupportedError as error:
            if not (error.may_match and (remains := said.get("remains") or image)):
                raise
        with self.gallery.database.writing():
            pass  # An earlier format has no place for the match.
        with suppress(InputError):
            self.compare(person, remains, incident=said.get("incident"))
        return self.gallery.conclude(person, verdict, **said)

    def renumber(self, record: int, numbers: Mapping[int, int | None]) -> Record:
        """Gives teeth of a record new FDI numbers, all at once. None says that it is no tooth."""
        with self.gallery.database.writing() as connection:
            sha256, model = read_record(connection, record).sha256, self.describer.model
            features.require_weights(connection, self.describer)
            scan = renumbered(StoredRecords(connection).scan(record), numbers)
            description = self.describer.describe(scan)
            features.write_description(connection, record, description, self.describer)
            keep_proposal(connection, record, scan, None)
            connection.execute("UPDATE records SET corrected = 1 WHERE number = ?", [record])
            detail = f"record {record}: tooth numbers"
            audit(connection, "edit", detail, record=record, sha256=sha256, model=model)
            return read_record(connection, record)

    def reindex(self, originals: Sequence[Path] = ()) -> int:
        """Embeds again what other weights embedded, and numbers again what other weights numbered
        and no person has corrected. `originals` are folders to which films have moved.

        Returns how many records changed. An interrupted run goes on where it stopped.
        """
        store = self._model if self._model and is_store(self._model) else None
        weights = remembered_sha256(model_folder(TEETH_BUNDLE, store) / WEIGHTS)
        return reindexing.reindex(self.gallery.database, self.describer, weights, originals)

    def _incident(self, incident: str | None) -> list[Person]:
        people = self.gallery.people(incident=incident)
        if not people:
            raise no_such_person("Nobody is enrolled in that incident.")
        if people[0].incident != people[-1].incident:
            raise several_incidents("The gallery holds several incidents.")
        return people

    def _of_phase(self, person: str, incident: str | None, phase: Phase) -> Person:
        found = self.gallery.person(person, incident=incident)
        if phase not in found.phases:
            raise no_such_person(f"{found.id!r} has no {phase} record.")
        return found

    def _query(
        self, images: Radiograph | Sequence[Radiograph], phase: Phase, **options: Any
    ) -> Query:
        if isinstance(images, Radiograph):
            read, warnings = [(images, self.describer.read(images, **options))], list[str]()
        else:
            read, warnings = self._intraoral_films(images, options | {"intraoral": True})
        films = [
            QueryFilm(scans, image.source, _sha256(image), image.acquired)
            for image, reading in read
            for scans in reading.films
        ]
        warnings += (warning for _, reading in read for warning in reading.warnings)
        if len(films) > MOST_FILMS:
            raise TooLargeError(f"These are {len(films)} films, and the limit is {MOST_FILMS}.")
        patient, found = read[0][0].patient, read[0][1].dentition
        details = PersonDetails(sex=patient.sex, birth_date=patient.birth_date)
        assumed = (found.milk_teeth, found.sides) if found else ((), "")
        return Query(tuple(films), phase, tuple(dict.fromkeys(warnings)), details, *assumed)

    def _intraoral_films(
        self, images: Sequence[Radiograph], options: Mapping[str, Any]
    ) -> tuple[list[tuple[Radiograph, Reading]], list[str]]:
        """Those of the images that are such, each once, and a warning for each of the rest."""
        if len(images) > MOST_FILMS:
            raise TooLargeError(f"These are {len(images)} images, and the limit is {MOST_FILMS}.")
        read, left_out = [], list[str]()
        for image in {each.pixel_checksum: each for each in images}.values():
            try:
                if (reading := self.describer.read(image, **options)).dentition:
                    cause = "It is a panoramic, and only intraoral films count together."
                    raise InputError(cause, code="not-intraoral", remedy="Search with it alone.")
                read.append((image, reading))
            except InputError as error:
                left_out.append(error.message.about(f"{image.source} is left out"))
        if not read:
            raise InputError(left_out[0] if left_out else "No images were given.", code="no-images")
        return read, left_out

    def _as_query(self, owner: Person, records: Sequence[Record]) -> Query:
        """A damaged film is left out, unless all are."""
        films, faults = [], []
        with self.gallery.database.reading() as connection:
            for each in records:
                try:
                    scan = StoredRecords(connection).scan(each.number)
                    films.append(QueryFilm((scan,), each.source, each.sha256, each.acquired))
                except DamagedRecordError as error:
                    faults.append(error.message)
        if not films:
            raise DamagedRecordError(faults[0])
        self.describer.model_of(films[0].scans[0])  # Refuses a kind that it has not learned
        return Query(tuple(films), records[0].phase, tuple(faults), owner.details)


def _sha256(radiograph: Radiograph) -> str:
    """An image that came from no file is known by its pixels."""
    return radiograph.sha256 or hashlib.sha256(radiograph.pixels.tobytes()).hexdigest()
