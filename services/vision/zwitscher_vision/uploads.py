"""Uploaded photos on the bus, and the models for them on a station that has no camera."""

import threading
import time
from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING

from zwitscher.errors import ZwitscherError
from zwitscher.learning.apprentice import Apprentice
from zwitscher.memory import release_freed_memory
from zwitscher.messages.uploads import Checked, CropWanted, Looked, LookWanted
from zwitscher.models.child import prepare_in_child
from zwitscher.models.loader import Loader
from zwitscher.requests import Answerer, UnavailableError
from zwitscher.service import Service
from zwitscher.species import RangeTable
from zwitscher.times import week_of
from zwitscher.whereabouts import rules_at

if TYPE_CHECKING:
    from zwitscher_vision.detector import Detector
    from zwitscher_vision.opinion import PictureClassifier

    Loaders = tuple[Loader[Detector], Loader[PictureClassifier]]

# Longer than the API lets an upload be kept, since keeping one needs the models again.
IDLE_SECONDS = 20 * 60
# Models that are on the disk already are worth a wait, which spares a second upload.
LOADING_PATIENCE_SECONDS = 5.0


class UploadedPhotos:
    """`look` and `crop` run on the answering thread, and all else on the service's own."""

    def __init__(
        self,
        service: Service,
        cameras_models: "Loaders",
        apprentice: Apprentice,
        home_range: Callable[[], RangeTable | None],
    ) -> None:
        self._service = service
        self._cameras_models = cameras_models
        self._apprentice = apprentice
        self._home_range = home_range
        self._own_models: Loaders = Loader(service, self._settle), Loader(service, self._settle)
        self._loaded_for: object = None
        self._settled = threading.Event()
        self._last_used = 0.0
        self._answerer = Answerer(service.bus)
        self._answerer.serve(LookWanted, self.look)
        self._answerer.serve(CropWanted, self.crop)

    def tick(self) -> None:
        idle = time.monotonic() - self._last_used > IDLE_SECONDS
        finished = idle and self._settled.is_set()  # a download is never abandoned
        if self._loaded_for and (finished or self._loaded_for != self._wanted()):
            self._settled.clear()
            self._loaded_for = None
            for loader in self._own_models:
                loader.stop()
            release_freed_memory()

    def close(self) -> None:
        self._answerer.close()

    def look(self, request: LookWanted) -> Looked:
        detector, classifier = self._models()
        from zwitscher_vision.candidates import Site, local_species
        from zwitscher_vision.uploaded_photo import sightings_in

        table, head, here_lately = request.table, None, frozenset[str]()
        if request.where.near_station:
            head = self._apprentice.head_for(classifier.name) if classifier else None
            table, here_lately = self._home_range(), self._apprentice.here_lately
        week = week_of(request.time)
        permitted = local_species(table, week, head, here_lately) if table else None
        site = Site(permitted, rules_at(request.where, self._service.settings.species), head)
        model, sightings = sightings_in(request.media, detector, classifier, site)
        return Looked(
            **request.return_address(),
            model=model,
            range_filtered=table is not None,
            sightings=sightings,
        )

    def crop(self, request: CropWanted) -> Checked:
        models = self._models()
        from zwitscher_vision.uploaded_photo import checked_crop

        media, withheld = checked_crop(request.media, request.region, *models)
        return Checked(**request.return_address(), withheld=withheld, media=media)

    def _models(self) -> "tuple[Detector | None, PictureClassifier | None]":
        detector, classifier = self._cameras_models
        settled = True
        if not self._service.settings.video:
            detector, classifier = self._own_models
            self._last_used = time.monotonic()
            self._service.bus.call_soon(self._load)
            settled = self._settled.wait(LOADING_PATIENCE_SECONDS)
        if not settled or detector.awaited or classifier.awaited:
            raise UnavailableError(
                "The picture models are being loaded. The first time, they are downloaded."
            )
        if detector.model or classifier.model:
            return detector.model, classifier.model
        if fault := classifier.fault or detector.fault:
            raise UnavailableError(fault)
        raise ZwitscherError("`detector` and `picture_model` are both 'none'.")

    def _wanted(self) -> object:
        settings = self._service.settings
        return not settings.video and (settings.detector, settings.picture_model, settings.models)

    def _load(self) -> None:
        if self._loaded_for is None and (wanted := self._wanted()):
            from zwitscher_vision.loading import load_classifier, load_detector

            self._loaded_for, settings = wanted, self._service.settings
            self._own_models[0].start(partial(load_detector, settings, prepare_in_child))
            self._own_models[1].start(partial(load_classifier, settings, prepare_in_child))

    def _settle(self) -> None:
        if not any(loader.awaited for loader in self._own_models):
            self._settled.set()
