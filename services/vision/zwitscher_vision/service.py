"""Vision on the bus: frames in; events, photos and gaps out.

Without a camera it imports no module that needs OpenCV, and loads no model, until a photo comes.
"""

from functools import partial
from typing import TYPE_CHECKING

from zwitscher.learning.apprentice import Apprentice
from zwitscher.learning.head import Head
from zwitscher.messages import (
    Frame,
    LocalSpecies,
    ModelStatus,
    Problem,
    Receipt,
    ServiceStatus,
    Still,
)
from zwitscher.messages.live import Following, Preview
from zwitscher.models.child import prepare_in_child
from zwitscher.models.loader import Loader
from zwitscher.rules import Rules
from zwitscher.service import Service
from zwitscher.settings import Settings
from zwitscher.species import RangeTable
from zwitscher.spool import Spool
from zwitscher.times import now, week_of
from zwitscher_vision.uploads import UploadedPhotos

if TYPE_CHECKING:
    from zwitscher_vision.detector import Detector
    from zwitscher_vision.lookout import Lookout
    from zwitscher_vision.opinion import PictureClassifier


class Vision(Service):
    name = "vision"

    def __init__(self, settings: Settings) -> None:
        super().__init__(settings)
        self._spool = Spool(settings.data / "spool" / self.name, self.bus.send)
        self._detector: Loader[Detector] = Loader(self, self._open_eyes)
        self._classifier: Loader[PictureClassifier] = Loader(self, self._open_eyes)
        self._range: RangeTable | None = None
        self._apprentice = Apprentice(self, "seen")
        self._known: object = None
        self._lookout: Lookout | None = None
        self._wanted: object = None
        models = self._detector, self._classifier
        self._uploads = UploadedPhotos(self, models, self._apprentice, lambda: self._range)
        self.settings_changed()
        self.bus.subscribe(Frame, self._on_frame)
        self.bus.subscribe(Still, self._on_frame)
        self.bus.subscribe(Preview, self._on_preview)
        self.bus.subscribe(LocalSpecies, self._on_local_species)
        self.bus.subscribe(ServiceStatus, self._on_status)
        self.bus.subscribe(Receipt, lambda receipt: self._spool.confirm(receipt.result_id))

    def settings_changed(self) -> None:
        wanted = self.settings.detector, self.settings.picture_model, self.settings.models
        if self.settings.video and wanted != self._wanted:
            from zwitscher_vision.loading import load_classifier, load_detector

            self._wanted = wanted
            self._detector.start(partial(load_detector, self.settings, prepare_in_child))
            self._classifier.start(partial(load_classifier, self.settings, prepare_in_child))
            self._open_eyes()

    def tick(self) -> None:
        self._apprentice.tick()
        self._uploads.tick()
        if self._known != self._knowledge():
            self._open_eyes()
        self._spool.resend()
        if self._lookout:
            self._lookout.tick()

    def close(self) -> None:
        self._uploads.close()
        self._apprentice.close()
        if self._lookout:
            self._lookout.close()

    def starting(self) -> bool:
        return self._detector.awaited or self._classifier.awaited

    def problems(self) -> list[Problem]:
        if not self.settings.video:
            return []
        blind = "the camera is not watched"
        detector, classifier = self._detector.model, self._classifier.model
        problems = [
            *self._detector.problems(
                "detector", "whatever moves is classified" if classifier else blind
            ),
            *self._classifier.problems(
                "picture", "birds that are seen get no name" if detector else blind
            ),
        ]
        if not (detector or classifier or problems or self.starting()):
            what = f"`detector` and `picture_model` are both 'none', so {blind}."
            fix = "Choose a model for one of them."
            problems.append(Problem(code="no_picture_model", what=what, fix=fix))
        return [*problems, *self._spool.problems(), *self._apprentice.problems()]

    def details(self) -> dict[str, object]:
        detector, classifier = self._detector.model, self._classifier.model
        head = self._head()
        return {
            "detector": detector and detector.name,
            "classifier": classifier and classifier.name,
            "range_filter": self._range is not None,
            "taught": len(head.taught) if head else 0,
            "spooled": len(self._spool),
            **(self._lookout.details() if self._lookout else {}),
        }

    def models(self) -> list[ModelStatus]:
        detector, classifier = self._detector.model, self._classifier.model
        return [
            self._detector.status(
                "detector", detector.name if detector else self.settings.detector
            ),
            self._classifier.status(
                "picture", classifier.name if classifier else self.settings.picture_model
            ),
        ]

    def _open_eyes(self) -> None:
        """Anew, whenever a model, the range or anything else that is known changes."""
        if self._wanted is None:
            return
        from zwitscher_vision.candidates import Site, local_species
        from zwitscher_vision.eyes import Eyes
        from zwitscher_vision.lookout import Lookout

        self._known = week, rules, head, here_lately = self._knowledge()
        permitted = local_species(self._range, week, head, here_lately) if self._range else None
        eyes = Eyes(self._detector.model, self._classifier.model, Site(permitted, rules, head))
        self._lookout = self._lookout or Lookout(self, self._spool, eyes)
        self._lookout.use(eyes)

    def _head(self) -> Head | None:
        classifier = self._classifier.model
        return self._apprentice.head_for(classifier.name) if classifier else None

    def _knowledge(self) -> tuple[int, Rules, Head | None, frozenset[str]]:
        return week_of(now()), self.settings.species, self._head(), self._apprentice.here_lately

    def _on_frame(self, frame: Frame) -> None:
        if self._lookout:
            self._lookout.receive(frame)
            self.bus.call_soon(lambda: self.note_lag(frame.time))  # its turn is before this

    def _on_preview(self, preview: Preview) -> None:
        if self._lookout and (camera := self._lookout.cameras.get(preview.source)):
            where = preview.model_dump(include={"station", "source", "time"})
            self.bus.send(Following(**where, boxes=camera.watcher.boxes()))

    def _on_status(self, status: ServiceStatus) -> None:
        if self._lookout and status.source == "audio-classifier" and status.details.get("behind"):
            self._lookout.give_way()

    def _on_local_species(self, local: LocalSpecies) -> None:
        self._range = local.table
        self._open_eyes()
