"""What a station that was hurt has stored, held against the promise and an undisturbed run."""

from collections import Counter, defaultdict
from dataclasses import dataclass, field
from itertools import pairwise

from tests.support.faults import LAP_SECONDS
from tests.support.ledger import rows, timeline
from zwitscher.observations import SURE_BY_SOUND

# A camera's time is accounted for from one of vision's reports to the next.
SLACK = {"mic": 0.11, "feeder": 1.0}
EVENTS = """
    SELECT events.start / 1000.0, events.end / 1000.0, scientific_name, max(evidence.confidence)
    FROM events JOIN evidence ON event_id = events.id
    JOIN observations ON observation_id = observations.id
    WHERE source = ? GROUP BY events.id ORDER BY 1
"""
BROKEN = {
    "integrity": "SELECT * FROM pragma_integrity_check WHERE integrity_check != 'ok'",
    "foreign key": "SELECT * FROM pragma_foreign_key_check",
    "count of evidence": """
        SELECT id FROM observations WHERE status != 'merged'
        AND evidence_count != (SELECT count(*) FROM evidence WHERE observation_id = id)
    """,
    "visit stored twice": """
        SELECT one.id FROM observations AS one JOIN observations AS other USING (scientific_name)
        WHERE one.id < other.id AND one.start < other.end AND other.start < one.end
        AND one.status = 'confirmed' AND other.status = 'confirmed'
    """,
}


@dataclass
class Audit:
    faults: list = field(default_factory=list)
    counts: Counter = field(default_factory=Counter)
    seconds: dict = field(default_factory=lambda: defaultdict(Counter))


def audit(trial, reference):
    found = Audit()
    for name, query in BROKEN.items():
        found.faults += [(name, row) for row in rows(trial.data, query)]
    for (path,) in rows(trial.data, "SELECT path FROM media WHERE path IS NOT NULL"):
        found.counts["files"] += 1
        found.faults += [("missing file", path)] * (not (trial.data / path).exists())
    query = "SELECT id, coalesce(revision, 0) FROM events LEFT JOIN tracks ON id = event_id"
    stored = dict(rows(trial.data, query))
    found.counts["made"] = len(trial.made)
    found.faults += [("lost", id) for id, revision in trial.made if stored.get(id, -1) < revision]
    for source in SLACK:
        _compare(trial, reference, source, found)
    return found


def _compare(trial, reference, source, found):
    spans = [(a.timestamp(), b.timestamp(), fate) for a, b, fate in timeline(trial.data, source)]
    for one, other in pairwise(spans):
        if not 0 <= other[0] - one[1] <= SLACK["mic"]:
            found.faults.append(("time not accounted for", source, one, other))
    for start, end, fate in spans:
        found.seconds[source][fate] += end - start
    events = rows(trial.data, EVENTS, source)
    for start, end, species in _expected(trial, reference, source, spans[0][0], spans[-1][1]):
        slack = SLACK[source]
        same = [e for e in events if e[0] < end - slack and start + slack < e[1]]
        fates = {fate for a, b, fate in spans if a < end - slack and start + slack < b}
        found.counts[f"{source} expected"] += 1
        found.counts[f"{source} in gaps" if not same else f"{source} stored"] += 1
        if not same and fates == {"analysed"}:
            found.faults.append(("missed outside any gap", source, start, species))
        elif source == "mic" and same and fates != {"analysed"}:
            found.faults.append(("heard within a gap", start, fates))
        elif source == "mic" and [each[2] for each in same] not in ([], [species]):
            found.faults.append(("doubled or changed", start, species, same))


def _expected(trial, reference, source, first, last):
    """The sure events of the undisturbed run's first lap, at each time when they played again."""
    origin = reference.beginnings[0][source]
    lap = [
        (start - origin, end - origin, species)
        for start, end, species, confidence in rows(reference.data, EVENTS, source)
        if end - origin < LAP_SECONDS + 1 and confidence >= SURE_BY_SOUND
    ]
    assert lap, f"the undisturbed run found nothing in {source}"
    origins = [play[source] for play in trial.beginnings]
    for origin, until in pairwise([*origins, last]):
        for lap_start in range(0, round(until - origin), LAP_SECONDS):
            for start, end, species in lap:
                start, end = origin + lap_start + start, origin + lap_start + end
                if first <= start + SLACK[source] and end <= min(until, last):
                    yield start, end, species
