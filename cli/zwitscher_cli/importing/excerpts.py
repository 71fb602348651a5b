"""The sound around windows of a file, and the station's check of it."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from zwitscher.errors import ZwitscherError
from zwitscher.media.recording import Recording
from zwitscher.messages import Withheld
from zwitscher.settings import Settings
from zwitscher.sound import CLIP_MARGIN_SAMPLES, NO_SAMPLES, SAMPLE_RATE, Samples
from zwitscher_cli.importing.rows import SECOND

PER_MILLISECOND = SAMPLE_RATE // SECOND
LONGEST_CLIP = 30 * SAMPLE_RATE


class Excerpt(NamedTuple):
    samples: Samples
    lead: int
    """The milliseconds before its window."""


class SoundCheck:
    def __init__(self, settings: Settings) -> None:
        # Only now: these take longer to load than a small import takes.
        from zwitscher_audio_classifier.classifier import Classifier
        from zwitscher_audio_classifier.clips import ClipMaker
        from zwitscher_cli.recordings.analyze import choose_model

        self._classifier = Classifier(choose_model(settings, by_name=False)[0])
        self._maker = ClipMaker()

    def __call__(self, samples: Samples) -> tuple[bytes, Withheld | None]:
        return self._maker.checked(samples, self._classifier)


def excerpts(path: Path, windows: Sequence[tuple[int, int]], *, whole: bool) -> Iterator[Excerpt]:
    """One for each offset and length in milliseconds, given in order. The file is read once.

    A file that is a clip already is taken `whole`.
    """
    if not windows:
        return
    with Recording(path) as recording:
        tape = _Tape(recording.blocks())
        for offset, length in windows:
            start = 0 if whole else max(offset * PER_MILLISECOND - CLIP_MARGIN_SAMPLES, 0)
            end = (
                LONGEST_CLIP if whole else (offset + length) * PER_MILLISECOND + CLIP_MARGIN_SAMPLES
            )
            samples = tape.cut(start, min(end, start + LONGEST_CLIP))
            there = len(samples) // PER_MILLISECOND
            lead = offset - start // PER_MILLISECOND
            if whole:
                spare = max(there - length, 0)
                lead = spare // 2 if offset < 0 else min(offset, spare)
            if there <= lead:
                recording.check()
                raise ZwitscherError(f"it ends before {offset / SECOND:g} s")
            yield Excerpt(samples, lead)


class _Tape:
    """Runs forwards only, and holds no more than the last cut."""

    def __init__(self, blocks: Iterator[Samples]) -> None:
        self._blocks, self._held, self._position = blocks, NO_SAMPLES, 0

    def cut(self, start: int, end: int) -> Samples:
        while True:
            past = min(start - self._position, len(self._held))
            self._held, self._position = self._held[past:], self._position + past
            if self._position + len(self._held) >= end:
                break
            if (block := next(self._blocks, None)) is None:
                break
            self._held = np.concatenate([self._held, block])
        return self._held[: end - start]
