"""CSV and JSON Lines, under the names that an observation's fields have everywhere."""

import json
from codecs import BOM_UTF8
from collections.abc import Iterator
from datetime import UTC

from zwitscher.cells import csv_cells, text_cell
from zwitscher.export.job import ANY_ID, Job, Kind
from zwitscher.export.sites import Site
from zwitscher.store.batches import OWN

CSV_HEADER = (
    b"id,date,time,scientific_name,common_name,confidence,start,end,evidence_count,"
    b"station,lat,lon,modality,verdict,starred,grounds,range_check,model,imported_from,note\n"
)
_IN_UTC = Site("", UTC, None)
_as_json = json.JSONEncoder(ensure_ascii=False, separators=(",", ":")).encode
# JSON may hold these as they are, but some readers would end the line there.
_LINE_BREAKS = {code: f"\\u{code:04x}" for code in (0x85, 0x2028, 0x2029)}


def write_csv(job: Job) -> Iterator[bytes]:
    yield BOM_UTF8 + CSV_HEADER if job.options.bom else CSV_HEADER
    spelt = job.for_each_kind(_as_cells)
    for batch in job.batches():
        lines = []
        for key, start, end, confidence, note, _, evidence_count, traits in batch:
            site, names, facts = spelt(traits)
            begins, ends = site.stamp(start), site.stamp(end)
            lines.append(
                f"{key},{begins[:10]},{begins[11:19]},{names},{confidence:.4f},{begins},{ends},"
                f"{evidence_count},{facts},{csv_cells(text_cell(note)) if note else ''}\n"
            )
        yield "".join(lines).encode()


def write_json_lines(job: Job) -> Iterator[bytes]:
    spelt = job.for_each_kind(_as_members)
    for batch in job.batches():
        yield "".join(
            f'{{"id":"{key}","start":"{_IN_UTC.stamp(start)}","end":"{_IN_UTC.stamp(end)}",'
            f'"confidence":{confidence},"sequence":{sequence},"evidence_count":{evidence_count},'
            f'{key.join(spelt(traits))},"note":{"null" if note is None else _json(note)}}}\n'
            for key, start, end, confidence, note, sequence, evidence_count, traits in batch
        ).encode()


def _as_cells(kind: Kind) -> tuple[Site, str, str]:
    visit = kind.observation
    names = csv_cells(text_cell(visit.scientific_name), text_cell(visit.common_name))
    facts = csv_cells(
        *(text_cell(visit.station), *kind.site.coordinate_cells),
        *(visit.modality, visit.verdict, str(visit.starred).lower(), visit.grounds),
        *(visit.range_check, text_cell(visit.model), text_cell(visit.imported_from or "")),
    )
    return kind.site, names, facts


def _as_members(kind: Kind) -> list[str]:
    """Those of a JSON object, cut where the id goes into a path."""
    fields = kind.observation.model_dump(mode="json", exclude=set(OWN))
    lat, lon = kind.site.coordinates
    members = _json(fields | {"lat": lat, "lon": lon})[1:-1]
    # No name can pass for a path, since a quotation mark in a name has a backslash before it.
    path = '_url":"/api/v1/observations/'
    *before, last = members.split(path + ANY_ID)
    return [*(each + path for each in before), last]


def _json(value: object) -> str:
    text = _as_json(value)
    return text if text.isascii() else text.translate(_LINE_BREAKS)
