"""Common names in the owner's language, for services that run before BirdNET has arrived."""

import time
from collections.abc import Mapping

from zwitscher.errors import ZwitscherError
from zwitscher.messages import Problem
from zwitscher.models.catalogue import find_birdnet
from zwitscher.settings import Settings

RETRY_SECONDS = 5.0


class CommonNames:
    """Call it for the names by scientific name. It is empty, so English, until they are found."""

    def __init__(self, settings: Settings) -> None:
        self.problem: Problem | None = None
        self._settings = settings
        self._names: Mapping[str, str] | None = None
        self._next_attempt = 0.0

    def __call__(self) -> Mapping[str, str]:
        if self._names is None and time.monotonic() >= self._next_attempt:
            self._next_attempt = time.monotonic() + RETRY_SECONDS
            self._load()
        return self._names or {}

    def _load(self) -> None:
        try:
            birdnet = find_birdnet(self._settings)
            if birdnet.usable:
                self._names = birdnet.common_names(self._settings.language)
                self.problem = None
        except ZwitscherError as error:
            self.problem = Problem(
                code="names_missing",
                values={"language": self._settings.language, "cause": str(error)},
                what=str(error),
                fix="Until that is mended, names are English.",
            )
