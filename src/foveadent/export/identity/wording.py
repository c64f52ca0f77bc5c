"""What the software found of a pair, in the words that every report and screen shares."""

from collections import defaultdict
from collections.abc import Iterator

from foveadent.errors import listed
from foveadent.foid.matching.calibration import Extent
from foveadent.foid.matching.findings import Observation
from foveadent.gallery.charts.match import ChartMatch
from foveadent.gallery.model import Phase
from foveadent.gallery.pair import PairEvidence
from foveadent.gallery.shortlist import RankedCandidate
from foveadent.panoramic.notation import label_name

Facts = Iterator[tuple[str, str]]


def film_facts(evidence: PairEvidence, *, universal: bool = False) -> Facts:
    candidate, shortlist, rival = evidence.candidate, evidence.shortlist, evidence.rival
    if not (candidate and shortlist):
        yield "Score", "None, since they have no two films of the same teeth"
        return
    verdict = "convincing" if candidate.convincing else "not convincing, which excludes nobody"
    yield "Score", f"{candidate.comparison.score:.3f}: {verdict}"
    rate = f"{100 * shortlist.false_match_rate:g}%"
    if candidate.threshold is None:
        yield "Threshold", "None: matches with intraoral films are only ranked"
    else:
        yield "Threshold", f"{candidate.threshold:.3f}, for a false-match rate of {rate}"
    place = evidence.rank or f"Below the first {len(shortlist.candidates)} people"
    next_best = f"; best other score {rival.comparison.score:.3f}" if rival else ""
    yield "Rank", f"{place}, in {shortlist.records} {Phase.ANTE_MORTEM} records{next_best}"
    alike = sum(each.observation is Observation.ALIKE for each in candidate.findings)
    shown = sum(each.observation is not Observation.OUT_OF_VIEW for each in candidate.findings)
    basis = f"{candidate.comparison.keypoints} matched keypoints"
    if candidate.comparison.extent is Extent.INTRAORAL:
        basis = f"pairs of films that count: {len(candidate.film_pairs)}"
    yield "Teeth", f"{alike} of {shown} alike; {basis}"
    yield "Work in both", work_words(candidate, universal=universal) or "None was found"
    yield "Extent", candidate.comparison.extent.capitalize()
    yield "Sides", side_words(candidate)
    if candidate.record.corrected:
        yield "Numbers", "Corrected by a user in the ante-mortem record"


def work_words(candidate: RankedCandidate, *, universal: bool = False) -> str:
    """Such as "Crown 26, 36; root filling 36 (proposed)"."""
    teeth = defaultdict(list)
    for fdi, work in candidate.shared_work.items():
        for each in work:
            teeth[each].append(int(label_name(fdi, universal=universal)))
    words = "; ".join(f"{work} {listed(sorted(teeth[work]), 32)}" for work in sorted(teeth))
    return words and f"{words.capitalize()} (proposed)"


def side_words(candidate: RankedCandidate) -> str:
    turned = ", and the query is turned over to fit it" * candidate.mirrored
    return f"As the record was enrolled, with the patient's right on the viewer's left{turned}"


def chart_facts(match: ChartMatch | None) -> Facts:
    if match is None:
        yield "Rank", "None. It takes a written chart, and a chart or film of the same teeth."
        return
    yield "Rank", f"{match.rank} of {match.among}, with a weight of {match.weight:.1f}"
    yield "Teeth", count_words(match)
    if match.proposed:
        yield "Proposed", "In part read off a film, and not confirmed"


def count_words(match: ChartMatch) -> str:
    agree, explainable, conflicts = match.counts.values()
    return f"{agree} treated teeth agree, {explainable} explainable, {conflicts} in conflict"


def tooth_rows(match: ChartMatch, *, universal: bool = False) -> Iterator[tuple[str, ...]]:
    """Each telling tooth's number, its two states, their relation, and a remark."""
    for tooth in (each for each in match.teeth if each.is_telling):
        remark = ""
        if tooth.frequency is not None:
            remark = f"As in about {max(100 * tooth.frequency, 0.1):.2g}% of the missing people"
        elif tooth.fits:
            remark = f"It fits if it was taken for {label_name(tooth.fits, universal=universal)}"
        states = tooth.words(tooth.before), tooth.words(tooth.after)
        yield label_name(tooth.place, universal=universal), *states, tooth.relation.value, remark
