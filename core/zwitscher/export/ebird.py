"""eBird's Record Format: an incidental checklist for each day and station, of reviewed birds."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from datetime import date, datetime, timedelta

from zwitscher.cells import plain_cell
from zwitscher.export.job import ExportRefusedError, Job
from zwitscher.export.options import Options
from zwitscher.export.sites import Site
from zwitscher.export.taxa import Taxon, taxon_of

MOST_BYTES = 1_000_000
PRESENT = "X"  # visits are not birds: one robin may come fifty times
SENSES = ("heard", "seen")


@dataclass
class Checklist:
    site: Site
    start: datetime
    senses: defaultdict[Taxon, set[str]] = field(default_factory=lambda: defaultdict(set))


def write(job: Job) -> Iterator[bytes]:
    """In one piece, since only its end shows whether eBird would take it."""
    content = bytearray()
    for checklist in _checklists(job):
        content += "".join(_lines(checklist, job.options)).encode()
        if len(content) > MOST_BYTES:
            day = checklist.start.date()
            raise ExportRefusedError(
                "too_much_for_ebird",
                f"eBird takes at most 1 MB in a file. Export up to {day - timedelta(days=1)} "
                f"first, and then from {day}.",
                last=str(day - timedelta(days=1)),
                next=str(day),
            )
    if not content:
        raise ExportRefusedError(
            "nothing_reviewed",
            "Nothing to export: eBird gets only bird species that you have confirmed yourself, "
            "and there is none among these visits. Confirm some on the page, under Review.",
        )
    yield bytes(content)


def _checklists(job: Job) -> Iterator[Checklist]:
    """By their day, each once no station can add to that day."""
    waiting: dict[tuple[date, str], Checklist] = {}
    for site, start, taxon, modality in _reviewed_birds(job):
        if (key := (start.date(), site.name)) not in waiting:
            # Two stations' calendars are never more than two days apart.
            for over in sorted(each for each in waiting if (key[0] - each[0]).days > 2):
                yield waiting.pop(over)
            waiting[key] = Checklist(site, start)
        waiting[key].senses[taxon].update(each for each in SENSES if each in modality)
    yield from (waiting[key] for key in sorted(waiting))


def _reviewed_birds(job: Job) -> Iterator[tuple[Site, datetime, Taxon, str]]:
    if job.search.verdict not in {None, "confirmed"}:
        return
    job.search = replace(job.search, verdict="confirmed")
    kind_of = job.for_each_kind(lambda kind: kind)
    for batch in job.batches():
        for _, start, *_, traits in batch:
            visit, english_name, site = kind_of(traits)
            taxon = taxon_of(visit.scientific_name, english_name)
            if taxon and taxon.is_bird and taxon.rank == "species":
                yield site, site.time(start), taxon, visit.modality
            else:
                job.left_out[visit.common_name] += 1


def _lines(checklist: Checklist, options: Options) -> Iterator[str]:
    site, start = checklist.site, checklist.start
    about = "Automatic Zwitscher station; a person confirmed each species."
    if site.uncertainty:
        about += f" Location blurred to about {options.blur} km."
    for taxon, senses in checklist.senses.items():
        genus, _, epithet = taxon.scientific_name.partition(" ")
        comment = " and ".join(sorted(senses)).capitalize()
        cells = (
            *(_cell(taxon.english_name), genus, epithet, PRESENT, comment),
            *(_cell(_location_name(site)), *site.coordinate_cells),
            *(f"{start:%m/%d/%Y}", f"{start:%H:%M}", options.state, options.country),
            # One observer, no duration, not a complete list, no distance and no area.
            *("Incidental", "1", "", "N", "", "", about),
        )
        yield ",".join(cells) + "\r\n"


def _location_name(site: Site) -> str:
    """eBird knows a place again by its name, so each cell of a grid needs one of its own."""
    return f"{site.name} near {' '.join(site.coordinate_cells)}" if site.uncertainty else site.name


def _cell(text: str) -> str:
    """eBird takes no quotation marks, so no comma can be quoted either."""
    return plain_cell(text.replace(",", " "))
