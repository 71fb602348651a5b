"""Remixes of a recording, steered towards those that the teacher takes for one of the classes.

A handful of recordings shows little of what a species can sound like. The teacher knows more, and
says so of any sound: of a bird in the background, or of another species' syllables at a new pitch.
The near misses on the way are kept too, for they show where a species ends.
"""

from collections.abc import Iterator, Sequence
from itertools import count
from pathlib import Path
from random import Random

import numpy as np
from numpy.typing import NDArray
from torch import Tensor

from zwitscher.chances import chance_of
from zwitscher.files import write_whole
from zwitscher.sound import SAMPLE_RATE
from zwitscher_audio_classifier.classifier import Classifier
from zwitscher_lab.sound.remix import Remix
from zwitscher_lab.sound.store import TEACHER_HOP_SECONDS, Store, stored_logits
from zwitscher_lab.sound.syllables import Parts

HIT = 0.3  # the score from which the teacher counts as hearing a class
LEAST_PROMISE = 0.1
LEAST_FRESH_SHARE = 0.3
MOST_EXTRA_TRIES = 24


def mined(
    path: Path, store: Store, teacher: Classifier, columns: Sequence[int], tries: int
) -> tuple[Path, NDArray[np.float16]]:
    """The file of the remixes' spectrograms, and the teacher's logits for each. Made only once."""
    columns = [each for each in columns if each >= 0]
    model = teacher.description.file
    file = store.place(path, (model, model.stat().st_mtime_ns, columns, tries, "remixes"))
    if not (answers := file.with_suffix(".logits")).exists():
        windows, scores = zip(*_search(path, store, teacher, columns, tries), strict=True)
        levels = b"".join(store.levels(window.numpy()).tobytes() for window in windows)
        write_whole(file, levels, durable=False)
        write_whole(answers, stored_logits(scores).tobytes(), durable=False)
    return file, np.fromfile(answers, "<f2").reshape(-1, len(teacher.labels))


def _search(
    path: Path, store: Store, teacher: Classifier, columns: Sequence[int], tries: int
) -> Iterator[tuple[Tensor, NDArray[np.float32]]]:
    """It goes on beyond `tries` while a class seems within reach that has had few hits."""
    parts, random = Parts.of(store.sound(path)), Random(store.facts(path).fingerprint)
    heard = chance_of(store.taught(path, teacher)[:, columns])
    hop = round(TEACHER_HOP_SECONDS * SAMPLE_RATE)
    remixes = [Remix(start=number * hop) for number in range(len(heard))]
    for done in count():
        nearness = (heard / HIT).clip(max=1).astype(float)
        promise = nearness.max(axis=0) / (1 + (heard >= HIT).sum(axis=0))
        if done >= tries + MOST_EXTRA_TRIES * (promise.max(initial=0) >= LEAST_PROMISE):
            return
        if random.random() < min(promise.sum() / (2 * LEAST_PROMISE), 1 - LEAST_FRESH_SHARE):
            (goal,) = random.choices(range(len(columns)), promise.tolist())
            (parent,) = random.choices(remixes, (nearness[:, goal] ** 2).tolist())
            remixes.append(parent.varied(parts, random))
        else:
            remixes.append(Remix.draw(parts, random))
        window = remixes[-1].play(parts, random)
        scores = teacher.scores(window.numpy())
        heard = np.vstack([heard, scores[columns]])
        yield window, scores
