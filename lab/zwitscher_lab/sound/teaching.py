"""What a teacher says of each window, in the student's classes."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from zwitscher.chances import chance_of
from zwitscher.sound import CHUNK_SECONDS
from zwitscher.species import Species
from zwitscher.taxonomy import canonical
from zwitscher_audio_classifier.classifier import Classifier
from zwitscher_lab.labelled import Example
from zwitscher_lab.sound.recipes import Recipe
from zwitscher_lab.sound.store import TEACHER_HOP_SECONDS, Store
from zwitscher_lab.splits import Splits

SILENT_LOGIT = -16.0


class Teaching:
    """Its columns are the classes, and then the other labels that the teacher hears most.

    How a sound ranks among those says much about it, even if it is none of the classes.
    """

    def __init__(self, teacher: Classifier, splits: Splits, recipe: Recipe, store: Store) -> None:
        self.teacher, self._store = teacher, store
        self._span = 1 + round((recipe.seconds - CHUNK_SECONDS) / TEACHER_HOP_SECONDS)
        self.classes = class_columns(teacher, splits.species)
        self._columns = list(self.classes)
        if recipe.hint_weight:
            birds = (store.taught(each.path, teacher) for each in splits.train if each.species)
            heard = np.sum([chance_of(logits.max(axis=0)) for logits in birds], axis=0)
            others = [each for each in np.argsort(-heard).tolist() if each not in self._columns]
            self._columns += others[: recipe.hint_labels]
        self.width = len(self._columns)

    def logits(self, example: Example, count: int) -> NDArray[np.float32]:
        """For each of the student's windows, the best of the teacher's within it."""
        logits = self.columns_of(self._store.taught(example.path, self.teacher))
        spans = (np.arange(count)[:, None] + np.arange(self._span)).clip(max=len(logits) - 1)
        best: NDArray[np.float32] = logits[spans].max(axis=1)
        return best

    def columns_of(self, all_logits: NDArray[np.float16]) -> NDArray[np.float32]:
        logits = all_logits[:, self._columns].astype(np.float32)
        logits[:, np.less(self._columns, 0)] = SILENT_LOGIT
        return logits


def class_columns(teacher: Classifier, species: Sequence[Species]) -> list[int]:
    """Where each is among the teacher's labels, or -1."""
    numbers = {canonical(label.text): at for at, label in enumerate(teacher.labels)}
    return [numbers.get(each, -1) for each in species]
