"""Occurrences in Simple Darwin Core: one CSV table, headed by the standard's terms."""

from collections.abc import Iterator
from functools import partial

from zwitscher.blurring import GRIDS
from zwitscher.cells import csv_cells, plain_cell
from zwitscher.export.job import Job, Kind
from zwitscher.export.options import Options
from zwitscher.export.sites import Site
from zwitscher.export.taxa import taxon_of
from zwitscher.observations import Modality

TERMS = """
    occurrenceID eventDate basisOfRecord occurrenceStatus samplingProtocol
    scientificName vernacularName taxonRank kingdom class
    identifiedBy identificationVerificationStatus
    locationID countryCode decimalLatitude decimalLongitude geodeticDatum
    coordinateUncertaintyInMeters dataGeneralizations informationWithheld
    identificationRemarks occurrenceRemarks
""".split()
PROTOCOLS: dict[Modality, str] = {
    "heard": "passive acoustic monitoring",
    "seen": "camera trap",
    "heard_and_seen": "passive acoustic monitoring | camera trap",
}


def write(job: Job) -> Iterator[bytes]:
    yield f"{csv_cells(*TERMS)}\n".encode()
    spelt = job.for_each_kind(partial(_as_cells, job.options))
    for batch in job.batches():
        lines = []
        for key, start, _, confidence, note, _, _, traits in batch:
            name, site, by_model, cells = spelt(traits)
            if cells is None:
                job.left_out[name] += 1
                continue
            lines.append(
                f"zwitscher:{key},{site.time(start).isoformat('T', 'seconds')},{cells},"
                f"{f'confidence {confidence:.3f}' if by_model else ''},"
                f"{csv_cells(plain_cell(note)) if note and note.strip() else ''}\n"
            )
        yield "".join(lines).encode()


def _as_cells(options: Options, kind: Kind) -> tuple[str, Site, bool, str | None]:
    visit, site = kind.observation, kind.site
    # The owner may have renamed it, so a visit with a verdict is not the model's identification.
    by_model = visit.verdict is None
    taxon = taxon_of(visit.scientific_name, kind.english_name)
    cells = taxon and csv_cells(
        *("MachineObservation", "present", PROTOCOLS[visit.modality]),
        *(plain_cell(taxon.scientific_name), plain_cell(taxon.english_name), taxon.rank),
        *("Animalia", "Aves" if taxon.is_bird else ""),
        *((plain_cell(visit.model), "unverified") if by_model else ("station owner", "verified")),
        *(plain_cell(site.name), options.country, *site.coordinate_cells),
        *("WGS84" if site.location else "", site.uncertainty, *_blurring(options, site)),
    )
    return visit.common_name, site, by_model, cells


def _blurring(options: Options, site: Site) -> tuple[str, str]:
    if not options.blur:
        return "", ""
    moved = f"Coordinates are the centre of a {GRIDS[options.blur]} degree grid cell"
    return moved if site.location else "", "Exact location; station name; notes"
