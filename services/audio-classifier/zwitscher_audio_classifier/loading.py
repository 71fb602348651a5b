"""Which models the settings ask for."""

from pathlib import Path

from zwitscher.models.catalogue import BIRDNET, BIRDNET_TITLE, GARDEN
from zwitscher.models.child import Preparation, Prepare
from zwitscher.models.description import SoundModelDescription, find_description, read_description
from zwitscher.settings import Settings
from zwitscher_audio_classifier import preparation
from zwitscher_audio_classifier.occurrence import Occurrence

BIRDNET_PREPARATION = Preparation(
    BIRDNET_TITLE, preparation.prepared_birdnet, preparation.prepare_birdnet
)
PACKAGED_GARDEN = Path(__file__).with_name(GARDEN) / f"{GARDEN}.toml"


def wants_birdnet(settings: Settings) -> bool:
    return settings.sound_model.lower() == BIRDNET


def describe_sound_model(settings: Settings, prepare: Prepare) -> SoundModelDescription:
    """`birdnet`, `garden`, or a description: by its path, or by its name in the model folder."""
    name = settings.sound_model
    if wants_birdnet(settings):
        return preparation.describe_birdnet(prepare(BIRDNET_PREPARATION, settings))
    if name.lower() == GARDEN:
        return describe_garden(settings)
    return read_description(find_description(name, settings.models, "sound", [BIRDNET, GARDEN]))


def describe_garden(settings: Settings) -> SoundModelDescription:
    """As with every model, one in the owner's model folder wins."""
    own = settings.models and settings.models / PACKAGED_GARDEN.name
    return read_description(own if own and own.is_file() else PACKAGED_GARDEN)


def local_range(settings: Settings, prepare: Prepare) -> Occurrence | None:
    if settings.location is None:
        return None
    birdnet = prepare(BIRDNET_PREPARATION, settings)
    return Occurrence(birdnet, settings.location, settings.range_threshold)
