"""The sound classifier on the bus: gated chunks in; events, clips and gaps out."""

import time
from concurrent.futures import Future, ThreadPoolExecutor

from zwitscher.learning.apprentice import Apprentice
from zwitscher.messages import (
    AuditChunk,
    Clip,
    ExplanationWanted,
    GatedChunk,
    LocalSpecies,
    ModelFacts,
    ModelStatus,
    Problem,
    Receipt,
    RescoringWanted,
)
from zwitscher.requests import Answerer
from zwitscher.rules import always_allowed
from zwitscher.service import Service
from zwitscher.settings import Settings
from zwitscher.sound import CHUNK_SECONDS
from zwitscher.spool import Spool
from zwitscher.times import week_of
from zwitscher_audio_classifier.account import Account
from zwitscher_audio_classifier.answers import explain, rescore
from zwitscher_audio_classifier.audit import Audit
from zwitscher_audio_classifier.clips import ClipChooser, ClipMaker, Cut
from zwitscher_audio_classifier.decision.listener import Hearing, Listener, Moment
from zwitscher_audio_classifier.decision.site import Site
from zwitscher_audio_classifier.pressure import Pressure
from zwitscher_audio_classifier.repertoires.keeper import Keeper
from zwitscher_audio_classifier.sound_models import SoundModels
from zwitscher_audio_classifier.uploads import UploadedSounds

# If the chunk after a bird's has not come by then, the clip ends without it.
CLIP_PATIENCE_SECONDS = CHUNK_SECONDS + 1
MOST_CLIPS_IN_WORK = 16


class AudioClassifier(Service):
    name = "audio-classifier"

    def __init__(self, settings: Settings) -> None:
        super().__init__(settings)
        self._spool = Spool(settings.data / "spool" / self.name, self.bus.send)
        self._account = Account(self._spool.deliver, self.bus.send)
        self._pressure = Pressure()
        self._audit = Audit()
        self._chooser = ClipChooser()
        self._open_cuts: dict[str, tuple[Cut, float]] = {}
        self._maker = ClipMaker()
        # Checking and encoding a clip takes far longer than a window, and must not delay one.
        self._clip_thread = ThreadPoolExecutor(max_workers=1)
        self._clips_in_work: list[Future[Clip]] = []
        self._apprentice = Apprentice(self, "heard")
        self._keeper = Keeper(self)
        self._models = models = SoundModels(self, self._announce_models)
        self.settings_changed()
        self.bus.subscribe(GatedChunk, self._on_chunk)
        self.bus.subscribe(AuditChunk, self._on_audit)
        self.bus.subscribe(Receipt, lambda receipt: self._spool.confirm(receipt.result_id))
        self._answerer = Answerer(self.bus)
        UploadedSounds(self, models, self._site).serve(self._answerer)
        self._answerer.serve(ExplanationWanted, lambda ask: explain(ask, models.classifier))
        self._answerer.serve(
            RescoringWanted, lambda ask: rescore(ask, models.birdnet, self._site())
        )

    def connected(self) -> None:
        self._announce_models()

    def settings_changed(self) -> None:
        self._models.load()

    def tick(self) -> None:
        for source, (_, deadline) in list(self._open_cuts.items()):
            if time.monotonic() > deadline:
                self._make_clip(self._open_cuts.pop(source)[0])
        self._account.tick()
        self._spool.resend()
        self._apprentice.tick()
        self._keeper.tick()

    def close(self) -> None:
        self._account.close()
        self._answerer.close()
        self._apprentice.close()
        self._keeper.close()
        for cut, _ in self._open_cuts.values():
            self._make_clip(cut)
        self._clip_thread.shutdown()
        self._deliver_clips()

    def starting(self) -> bool:
        return self._models.awaited

    def problems(self) -> list[Problem]:
        return [
            *self._models.problems(),
            *self._pressure.problems(),
            *self._spool.problems(),
            *self._apprentice.problems(),
            *self._keeper.problems(),
        ]

    def details(self) -> dict[str, object]:
        classifier = self._models.classifier
        return {
            "model": classifier and classifier.description.name,
            "standing_in": self._models.stand_in_notice(),
            "range_filter": self._models.range is not None,
            "taught": len(head.taught) if (head := self._site().head) else 0,
            "repertoires_in_work": self._keeper.asked,
            "behind": self._pressure.behind,
            "spooled": len(self._spool),
            "gate_audit": self._audit.summary(),
        }

    def models(self) -> list[ModelStatus]:
        return self._models.statuses()

    def _announce_models(self) -> None:
        if (classifier := self._models.classifier) and not self._models.awaited:
            station, lead = self.settings.station, classifier.description.lead_seconds
            rescores = self._models.birdnet is not None
            local, allowed = self._models.range, always_allowed(self.settings.species)
            table = local.table.allowing(allowed) if local else None
            self.bus.send(LocalSpecies(station=station, source=self.name, table=table))
            self.bus.send(
                ModelFacts(station=station, source=self.name, lead_seconds=lead, rescores=rescores)
            )

    def _on_chunk(self, chunk: GatedChunk) -> None:
        unfinished = self._open_cuts.pop(chunk.source, None)
        listener = self._models.listener
        self._account.note_arrival(chunk)
        if listener is None:
            self._account.give_up(chunk, "no_model")
        elif not chunk.bird and self._account.is_flat(chunk.source):
            self._account.give_up(chunk, "source_flat")
        elif chunk.bird and self._pressure.is_too_late(self.bus.waited_seconds, self.bus.fullness):
            self._account.give_up(chunk, "overloaded")
        else:
            if chunk.bird:
                self._classify(chunk, listener)
            self._account.note_analysed(chunk)
        self.note_lag(chunk.end)
        if unfinished:
            self._make_clip(unfinished[0].ended_by(chunk))

    def _classify(self, chunk: GatedChunk, listener: Listener) -> None:
        hearing = self._hear(chunk, listener)
        self.counters["windows"] += 1
        self._audit.count_passed(hearing.birds)
        if not hearing.birds:
            return
        event = listener.classifier.event(
            chunk.station,
            chunk.source,
            chunk.time,
            chunk.end,
            hearing.birds,
            range_filtered=self._models.range is not None,
            stand_in=self._models.standing_in,
        ).model_copy(update={"clock": chunk.clock, "analysed_since": self._account.since(chunk)})
        self._spool.deliver(event)
        self.counters["events"] += 1
        if self._chooser.wants(event):
            deadline = time.monotonic() + CLIP_PATIENCE_SECONDS
            self._open_cuts[chunk.source] = Cut.begin(event, chunk, hearing.embedding), deadline

    def _on_audit(self, chunk: AuditChunk) -> None:
        if (listener := self._models.listener) and not self._pressure.behind:
            self._audit.count_rejected(self._hear(chunk, listener).birds, chunk.stands_for)

    def _hear(self, chunk: GatedChunk, listener: Listener) -> Hearing:
        moment = Moment(week_of(chunk.time), chunk.time, chunk.score)
        return listener.hear(chunk.own_samples, chunk.samples[: chunk.lead], self._site(), moment)

    def _site(self) -> Site:
        classifier, apprentice = self._models.classifier, self._apprentice
        head = apprentice.head_for(classifier.description.name) if classifier else None
        return Site(self.settings.species, self._models.range, head, apprentice.here_lately)

    def _make_clip(self, cut: Cut) -> None:
        if not self.settings.keep_audio:
            self._spool.deliver(cut.clip(withheld="switched_off"))
            return
        classifier = self._models.classifier
        if classifier is None or len(self._clips_in_work) >= MOST_CLIPS_IN_WORK:
            self._deliver(cut.clip(withheld="unchecked"))
            return
        work = self._clip_thread.submit(self._maker.make, cut, classifier)
        self._clips_in_work.append(work)
        work.add_done_callback(lambda _: self.bus.call_soon(self._deliver_clips))

    def _deliver_clips(self) -> None:
        while self._clips_in_work and self._clips_in_work[0].done():
            self._deliver(self._clips_in_work.pop(0).result())

    def _deliver(self, clip: Clip) -> None:
        self.counters["clips_withheld" if clip.withheld else "clips"] += 1
        if clip.withheld:
            self._chooser.was_withheld(clip.event)
        self._spool.deliver(clip)
