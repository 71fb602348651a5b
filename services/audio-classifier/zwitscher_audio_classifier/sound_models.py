"""The models that the service has: the owner's choice or its stand-in, and the range table."""

from collections.abc import Callable

from zwitscher.errors import ZwitscherError
from zwitscher.messages import ModelRole, ModelStatus, Problem
from zwitscher.models.catalogue import BIRDNET_TITLE, GARDEN, find_birdnet
from zwitscher.models.child import prepare_in_child
from zwitscher.models.loader import Loader
from zwitscher.service import Service
from zwitscher_audio_classifier.classifier import Classifier
from zwitscher_audio_classifier.decision.listener import Listener
from zwitscher_audio_classifier.loading import (
    describe_garden,
    describe_sound_model,
    local_range,
    wants_birdnet,
)
from zwitscher_audio_classifier.occurrence import Occurrence


class SoundModels:
    """They load in the background. `changed` is called on the service's own thread."""

    def __init__(self, service: Service, changed: Callable[[], None]) -> None:
        self._service = service
        self._changed = changed
        self._chosen: Loader[Listener] = Loader(service, self._on_chosen)
        self._stand_in: Loader[Listener] = Loader(service, changed)
        self._range: Loader[Occurrence] = Loader(service, changed)

    def load(self) -> None:
        """Those that the settings ask for now."""
        self._chosen.start(self._load_chosen)
        self._arrange_stand_in()

    @property
    def listener(self) -> Listener | None:
        return self._chosen.model or self._stand_in.model

    @property
    def classifier(self) -> Classifier | None:
        return listener.classifier if (listener := self.listener) else None

    @property
    def standing_in(self) -> bool:
        return self._stand_in.model is not None

    @property
    def birdnet(self) -> Listener | None:
        """If it is the one in use, and its range table is no longer awaited."""
        chosen = self._chosen.model
        is_birdnet = chosen and chosen.classifier.description.name == BIRDNET_TITLE
        return chosen if is_birdnet and not self._range.awaited else None

    @property
    def range(self) -> Occurrence | None:
        return self._range.model

    @property
    def awaited(self) -> bool:
        first_attempt = self._chosen.awaited or self._stand_in.awaited
        return self._range.awaited or (first_attempt and not self.classifier)

    def problems(self) -> list[Problem]:
        helped = self.standing_in or self._stand_in.awaited
        return [
            *self._chosen.problems(
                "sound", f"{GARDEN} stands in" if helped else "no species can be named"
            ),
            *self._stand_in.problems("stand_in", f"nothing stands in for {BIRDNET_TITLE}"),
            *self._range.problems("range", "records are unfiltered"),
        ]

    def statuses(self) -> list[ModelStatus]:
        settings = self._service.settings
        chosen = BIRDNET_TITLE if wants_birdnet(settings) else settings.sound_model
        statuses = [
            _status("sound", self._chosen, chosen),
            self._range.status("range", BIRDNET_TITLE),
        ]
        return (
            [*statuses, _status("stand_in", self._stand_in, GARDEN)]
            if self.standing_in
            else statuses
        )

    def stand_in_notice(self) -> str | None:
        if (stand_in := self._stand_in.model) is None:
            return None
        count = len(stand_in.classifier.species)
        why = "is not available" if self._chosen.fault else "is still being fetched and converted"
        return (
            f"The small {GARDEN} model is standing in, because {BIRDNET_TITLE} {why}. It knows "
            f"{count} European species. BirdNET will score its clips again."
        )

    def _load_chosen(self) -> Listener:
        description = describe_sound_model(self._service.settings, prepare_in_child)
        in_use = self._chosen.model
        if in_use and in_use.classifier.description == description:
            return in_use
        return Listener(Classifier(description))

    def _on_chosen(self) -> None:
        self._arrange_stand_in()
        if self._chosen.model:  # only now, since both come from one download
            self._range.start(lambda: local_range(self._service.settings, prepare_in_child))
        self._changed()

    def _arrange_stand_in(self) -> None:
        settings = self._service.settings
        if self._chosen.model or not wants_birdnet(settings):
            self._stand_in.stop()
        elif not self.standing_in and (self._chosen.fault or not self._birdnet_is_at_hand()):
            self._stand_in.start(lambda: Listener(Classifier(describe_garden(settings))))

    def _birdnet_is_at_hand(self) -> bool:
        """Then it needs seconds of converting at most, and is waited for."""
        try:
            return find_birdnet(self._service.settings).usable
        except (ZwitscherError, OSError):
            return False


def _status(role: ModelRole, loader: Loader[Listener], awaited_name: str) -> ModelStatus:
    if loader.model is None:
        return loader.status(role, awaited_name)
    classifier = loader.model.classifier
    return loader.status(role, classifier.description.name, len(classifier.species))
