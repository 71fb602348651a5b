"""Each recording's spectrogram and its teacher's scores, made once and kept on the disk."""

import hashlib
import json
import math
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

import numpy as np
import soxr
import torch
from numpy.typing import NDArray
from torch import Tensor

from zwitscher.files import write_whole
from zwitscher.media.recording import Recording
from zwitscher.sound import CHUNK_SAMPLES, CHUNK_SECONDS, SAMPLE_RATE, Samples
from zwitscher_audio_classifier.classifier import Classifier
from zwitscher_lab.effects import TINY
from zwitscher_lab.sound.recipes import Recipe

TEACHER_HOP_SECONDS = CHUNK_SECONDS / 2
LEAST_SCORE = 1e-7


@dataclass(frozen=True)
class Facts:
    frames: int
    loudness: float
    fingerprint: str
    """The same for the same sound, whatever its file is called."""


class Store:
    """Several threads may use one at once."""

    def __init__(self, folder: Path, recipe: Recipe) -> None:
        self._folder = folder
        self._mel, self._longest = recipe.mel, recipe.longest_seconds
        self._spectrogram = recipe.mel.spectrogram()
        self._facts: dict[Path, Facts] = {}
        self._files: dict[Path, Path] = {}

    def facts(self, path: Path) -> Facts:
        """Computes the spectrogram, unless it is there. Raises what is wrong with the file."""
        if path not in self._facts:
            file = self._files[path] = self.place(path, self._mel)
            if not (note := file.with_suffix(".json")).exists():
                facts = self._compute(self.sound(path), file)
                write_whole(note, json.dumps(vars(facts)).encode(), durable=False)
            self._facts[path] = Facts(**json.loads(note.read_text()))
        return self._facts[path]

    def power(self, path: Path, frames: NDArray[np.int64]) -> Tensor:
        """[bands, frames]. A recording that is too short for them starts again."""
        frames, bands = frames % self.facts(path).frames, self._mel.bands
        first, count = int(frames.min()), int(np.ptp(frames)) + 1
        levels = np.fromfile(self._files[path], "<f2", count * bands, offset=2 * first * bands)
        return torch.from_numpy(levels.reshape(count, bands)[frames - first]).float().exp().T

    def sound(self, path: Path) -> Samples:
        most = math.ceil(self._longest / CHUNK_SECONDS)
        with Recording(path) as recording:
            return np.concatenate(list(islice(recording.chunks(), most)))

    def taught(self, path: Path, teacher: Classifier) -> NDArray[np.float16]:
        """The teacher's logits, for each of its windows and labels."""
        model = teacher.description.file
        file = self.place(path, (model, model.stat().st_mtime_ns, TEACHER_HOP_SECONDS, "logits"))
        if not file.exists():
            logits = stored_logits(_scores(self.sound(path), teacher))
            write_whole(file, logits.tobytes(), durable=False)
        return np.fromfile(file, "<f2").reshape(-1, len(teacher.labels))

    def place(self, path: Path, maker: object) -> Path:
        stat = path.stat()
        key = repr([path.resolve(), stat.st_size, stat.st_mtime_ns, self._longest, maker])
        name = hashlib.blake2b(key.encode(errors="replace"), digest_size=10).hexdigest()
        return self._folder / name[:2] / name

    def levels(self, sound: Samples) -> NDArray[np.float16]:
        """The logarithm of mel power as it is stored: [frames, bands]."""
        spectrogram = self._spectrogram
        at_rate = soxr.resample(sound, SAMPLE_RATE, self._mel.sample_rate)
        at_rate = np.resize(at_rate, max(len(at_rate), 4 * spectrogram.frame_samples))
        power: Tensor = spectrogram(torch.from_numpy(at_rate)[None])[0].T
        return (power + TINY).log().half().numpy()

    def _compute(self, sound: Samples, file: Path) -> Facts:
        levels = self.levels(sound)
        write_whole(file, levels.tobytes(), durable=False)
        variance, power = float(sound.var()), float(np.square(sound).mean())
        return Facts(
            frames=len(levels),
            loudness=math.sqrt(variance) + variance + math.sqrt(power) + power,
            fingerprint=hashlib.blake2b(sound.tobytes(), digest_size=10).hexdigest(),
        )


def stored_logits(scores: Iterable[NDArray[np.float32]]) -> NDArray[np.float16]:
    chances = np.array(list(scores), float)
    return np.asarray(np.log(chances + LEAST_SCORE) - np.log(1 - chances + LEAST_SCORE), "<f2")


def _scores(sound: Samples, teacher: Classifier) -> Iterator[NDArray[np.float32]]:
    hop = round(TEACHER_HOP_SECONDS * SAMPLE_RATE)
    for start in range(0, max(len(sound) - CHUNK_SAMPLES, 0) + hop // 2, hop):
        lead = sound[max(start - teacher.lead, 0) : start]
        yield teacher.scores(sound[start : start + CHUNK_SAMPLES], lead)
