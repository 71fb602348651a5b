"""Which events get a clip, and cutting it from the chunks around them. No I/O."""

import logging
from dataclasses import dataclass, replace
from datetime import datetime, timedelta
from functools import cached_property

import numpy as np

from zwitscher.media.opus import encode_opus
from zwitscher.messages import Candidate, Clip, Embedding, GatedChunk, SpeciesEvent, Withheld
from zwitscher.observations import CLEARLY_BETTER, PERHAPS_HEARD, VISIT_GAP
from zwitscher.sound import CLIP_MARGIN_SAMPLES, SAMPLE_RATE, Samples
from zwitscher_audio_classifier.classifier import Classifier
from zwitscher_audio_classifier.speech import SpeechCheck

log = logging.getLogger(__name__)

PEAK = 0.7
MOST_GAIN = 30.0
DOUBTFUL_CLIP_PAUSE = timedelta(minutes=10)


class ClipChooser:
    """A visit's first window gets a clip, and so does each that is clearly the best so far.

    A faint or out-of-range species gets one now and then, which is enough for a review.
    """

    def __init__(self) -> None:
        self._clipped: dict[str, float] = {}
        self._last_heard: dict[str, datetime] = {}
        self._last_doubted: dict[str, datetime] = {}
        self._model = ""

    def wants(self, event: SpeciesEvent) -> bool:
        if event.model != self._model:  # one model's scores are no measure for another's
            self._model = event.model
            self._clipped.clear()
        birds = [each for each in event.candidates if self._has_its_turn(each, event.time)]
        scores = {each.scientific_name: each.confidence for each in birds}
        for species in scores:
            last_heard = self._last_heard.get(species)
            if last_heard is None or abs(event.time - last_heard) > VISIT_GAP:
                self._clipped.pop(species, None)
            self._last_heard[species] = event.end
        best = {species: self._clipped.get(species, -1.0) for species in scores}
        if wanted := any(scores[species] >= best[species] + CLEARLY_BETTER for species in scores):
            self._clipped |= {species: max(best[species], scores[species]) for species in scores}
        return wanted

    def was_withheld(self, event: SpeciesEvent) -> None:
        """Its birds get another chance. Not faint ones, which may be the speech itself."""
        for candidate in event.candidates:
            self._clipped.pop(candidate.scientific_name, None)

    def _has_its_turn(self, bird: Candidate, time: datetime) -> bool:
        shown = bird.confidence >= min(PERHAPS_HEARD, bird.threshold or 1)
        if shown and "out_of_range" not in bird.notes:
            return True
        last = self._last_doubted.get(bird.scientific_name)
        if due := last is None or abs(time - last) >= DOUBTFUL_CLIP_PAUSE:
            self._last_doubted[bird.scientific_name] = time
        return due


@dataclass(frozen=True)
class Cut:
    """The sound of a clip, unchecked and so only ever in memory."""

    event: SpeciesEvent
    chunk: GatedChunk
    samples: Samples
    embedding: Embedding | None

    @classmethod
    def begin(
        cls, event: SpeciesEvent, chunk: GatedChunk, embedding: Embedding | None = None
    ) -> "Cut":
        return cls(event, chunk, chunk.samples, embedding)

    def ended_by(self, following: GatedChunk) -> "Cut":
        if not following.follows(self.chunk):
            return self
        margin = following.own_samples[:CLIP_MARGIN_SAMPLES]
        return replace(self, samples=np.concatenate([self.samples, margin]))

    def clip(self, *, sound: bytes = b"", withheld: Withheld | None = None) -> Clip:
        start = self.chunk.time - timedelta(seconds=self.chunk.lead / SAMPLE_RATE)
        return Clip(
            station=self.event.station,
            source=self.event.source,
            time=start,
            end=start + timedelta(seconds=len(self.samples) / SAMPLE_RATE),
            clock=self.chunk.clock,
            event=self.event,
            withheld=withheld,
            embedding=None if withheld else self.embedding,
            media=sound,
        )


class ClipMaker:
    """For one thread at a time."""

    @cached_property
    def _speech(self) -> SpeechCheck:
        return SpeechCheck()

    def make(self, cut: Cut, classifier: Classifier) -> Clip:
        sound, withheld = self.checked(cut.samples, classifier)
        return cut.clip(sound=sound, withheld=withheld)

    def checked(self, samples: Samples, classifier: Classifier) -> tuple[bytes, Withheld | None]:
        """The encoded sound, or nothing and why.

        The check hears it as loud as a listener will. If the check fails, nothing is kept.
        """
        try:
            samples = audible(samples)
            if self._speech.hears_speech(samples, classifier):
                return b"", "speech"
            return encode_opus(samples), None
        except Exception:
            log.exception("A clip could not be checked for speech, and was not stored")
            return b"", "unchecked"


def audible(samples: Samples) -> Samples:
    """A garden microphone's level is far too low for a phone's speaker."""
    centred: Samples = samples - samples.mean()
    return centred * np.float32(PEAK / max(float(np.abs(centred).max()), PEAK / MOST_GAIN))
