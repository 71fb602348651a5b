"""A visit in the form in which BirdNET-Go publishes a detection. No I/O."""

from zwitscher.observations import SURE_BY_SOUND, Observation
from zwitscher.settings import Settings

# The station has no stock photos, but templates that ask for one must not fail.
NO_IMAGE = dict.fromkeys(
    "URL LicenseName LicenseURL AuthorName AuthorURL SourceProvider".split(), ""
)


def detection(settings: Settings, visit: Observation, source: str) -> dict[str, object]:
    start, end = (moment.astimezone(settings.zone) for moment in (visit.start, visit.end))
    rule = settings.species.get(visit.scientific_name)
    return {
        "CommonName": visit.common_name,
        "ScientificName": visit.scientific_name,
        "Confidence": visit.confidence,
        "Date": f"{start:%Y-%m-%d}",
        "Time": f"{start:%H:%M:%S}",
        "BeginTime": start.isoformat(),
        "EndTime": end.isoformat(),
        "SpeciesCode": "",
        "SourceNode": visit.station,
        "Latitude": round(settings.lat or 0, 2),  # the LAN's login is not told the exact place
        "Longitude": round(settings.lon or 0, 2),
        "Threshold": (rule and rule.threshold) or SURE_BY_SOUND,
        "Sensitivity": 1,
        "ClipName": "",
        "ProcessingTime": 0,
        "detectionId": visit.sequence,
        "sourceId": source,
        "sourceName": source,
        "BirdImage": NO_IMAGE | {"ScientificName": visit.scientific_name},
        "observationId": visit.id,
    }
