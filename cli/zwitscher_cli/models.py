"""`zwitscher models`: what the station runs, whose it is, and on what terms."""

from typing import NamedTuple

from zwitscher.errors import ZwitscherError
from zwitscher.models.catalogue import BIRDNET, BIRDNET_LICENCE, GARDEN
from zwitscher.models.child import Preparation
from zwitscher.settings import Settings
from zwitscher_audio_classifier.loading import BIRDNET_PREPARATION
from zwitscher_cli.terminal import prepare_aloud, say
from zwitscher_vision import loading as vision
from zwitscher_vision.yolo_preparation import YOLO, YOLO_LICENCE

BIRDNET_TERMS = f"{BIRDNET_LICENCE}: not for commercial use"


class Entry(NamedTuple):
    does: str
    by: str
    licence: str
    preparation: Preparation | None = None
    """None for what is installed with Zwitscher."""


MODELS = {
    BIRDNET: Entry(
        "names species by sound, and knows their range and season",
        "the K. Lisa Yang Center at the Cornell Lab of Ornithology, and TU Chemnitz",
        BIRDNET_TERMS,
        BIRDNET_PREPARATION,
    ),
    GARDEN: Entry(
        "names common European birds by sound, and stands in while BirdNET is not ready",
        "Zwitscher, taught by BirdNET on recordings that its model card credits",
        BIRDNET_TERMS,
    ),
    "gate": Entry(
        "tells birds from other sound",
        "Zwitscher, taught by BirdNET on recordings that its model card credits",
        BIRDNET_TERMS,
    ),
    "voice": Entry(
        "finds a voice under birds, so that such clips are not stored",
        "Zwitscher, trained on recordings that its model card credits",
        BIRDNET_TERMS,
    ),
    "silero-vad": Entry(
        "finds speech, so that such clips are not stored", "the Silero team", "MIT"
    ),
    YOLO: Entry(
        "finds birds and people in pictures",
        "Ultralytics",
        YOLO_LICENCE,
        vision.DETECTOR_PREPARATION,
    ),
    vision.SIGLIP: Entry(
        "names species by sight", "Google", "Apache-2.0", vision.SIGLIP_PREPARATION
    ),
    vision.MOBILENET: Entry(
        "names fewer species by sight, less well and much faster",
        "Google, from iNaturalist photos",
        "Apache-2.0",
        vision.MOBILENET_PREPARATION,
    ),
}


def list_models(settings: Settings) -> None:
    for name, entry in MODELS.items():
        title = f" ({entry.preparation.title})" if entry.preparation else ""
        facts = {"Does": entry.does, "State": _state(name, settings), "By": entry.by}
        facts["Licence"] = entry.licence
        lines = (f"  {fact + ':':<9}{text}" for fact, text in facts.items())
        print(name + title, *lines, "", sep="\n")
    print(f"Your model folder (ZWITSCHER_MODELS): {settings.models or 'not set'}")
    print(f"Downloads and conversions (ZWITSCHER_CACHE): {settings.cache}")


def fetch_models(names: list[str], settings: Settings) -> None:
    """One that fails does not keep the others from being fetched."""
    fetchable = {name: entry for name, entry in MODELS.items() if entry.preparation}
    for name in names:
        if name.lower() not in fetchable:
            raise ZwitscherError(
                f"There is no model {name!r} to fetch, only: {', '.join(fetchable)}."
            )
    for_camera = [settings.detector, settings.picture_model] if settings.video else []
    faults = []
    for name in map(str.lower, names or [BIRDNET, *for_camera]):
        if (entry := fetchable.get(name)) and (model := entry.preparation):
            say(f"{model.title} is by {entry.by}, under {entry.licence}.")
            try:
                print(f"{model.title} is ready in {prepare_aloud(model, _published(settings))}")
            except ZwitscherError as error:
                faults.append(str(error))
    if faults:
        raise ZwitscherError("\n".join(faults))


def _state(name: str, settings: Settings) -> str:
    if (model := MODELS[name].preparation) is None:
        return "ready; installed with Zwitscher"
    if model.prepared(_published(settings)):
        return "ready"
    return f"not ready; it is prepared at first use, or by `zwitscher models fetch {name}`"


def _published(settings: Settings) -> Settings:
    """The list is of the published detector, also where the owner runs their own."""
    return settings.model_copy(update={"detector": YOLO})
