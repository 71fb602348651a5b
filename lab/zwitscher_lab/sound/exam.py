"""How a model does on recordings that it has not seen. Each gets its best score for each class."""

import time
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np
import torch
from numpy.typing import NDArray
from torch import nn

from zwitscher.chances import Floats, chance_of
from zwitscher.sound import CHUNK_SAMPLES, Lookback
from zwitscher.times import ALL_YEAR
from zwitscher_audio_classifier.classifier import Classifier
from zwitscher_audio_classifier.decision.listener import Listener, Moment
from zwitscher_audio_classifier.decision.site import Site
from zwitscher_fusion.visits import confirmed_visits
from zwitscher_lab.evaluation import Predictions
from zwitscher_lab.labelled import Example
from zwitscher_lab.papers import table
from zwitscher_lab.sound.calibration import window_span
from zwitscher_lab.sound.networks import LEVELS
from zwitscher_lab.sound.recipes import Recipe
from zwitscher_lab.sound.store import Store
from zwitscher_lab.sound.teaching import class_columns
from zwitscher_lab.splits import Splits
from zwitscher_lab.training import fast_precision

VALIDATED_SECONDS = 30
CLEARLY_HEARD = 0.5


def validation_logits(
    network: nn.Module, splits: Splits, recipe: Recipe, store: Store
) -> list[Floats]:
    """For each recording, [windows, classes]. Quick, from the stored spectrograms."""
    length, device = (
        recipe.mel.spectrogram_frames(recipe.seconds),
        next(network.parameters()).device,
    )
    rows = []
    for example in splits.validation:
        frames = store.facts(example.path).frames
        count = min(round(frames / length), int(VALIDATED_SECONDS // recipe.seconds))
        starts = np.linspace(0, max(frames - length, 0), max(count, 1)).astype(np.int64)
        mel = torch.stack([store.power(example.path, at + np.arange(length)) for at in starts])
        with torch.no_grad(), fast_precision(device.type):
            logits = network(LEVELS[recipe.levels](mel.to(device))).float().cpu()
        logits = logits[:, : len(splits.species)]
        rows.append((logits.log_softmax(1) if recipe.activation == "softmax" else logits).numpy())
    return rows


def labelled_birds(examples: Sequence[Example], splits: Splits) -> NDArray[np.bool_]:
    """[recordings, classes]"""
    named = [(each.species, *each.secondary) for each in examples]
    return np.array([[species in birds for species in splits.species] for birds in named])


def teachers_birds(
    examples: Sequence[Example], splits: Splits, store: Store, teacher: Classifier | None
) -> NDArray[np.bool_]:
    """Those that it hears clearly. A label names one bird, but others often sing behind it."""
    heard = np.zeros((len(examples), len(splits.species)), bool)
    if teacher:
        columns = np.array(class_columns(teacher, splits.species))
        for row, example in zip(heard, examples, strict=True):
            if example.species:
                best = store.taught(example.path, teacher)[:, columns].max(axis=0)
                row[:] = (chance_of(best) >= CLEARLY_HEARD) & (columns >= 0)
    return heard


@dataclass(frozen=True)
class Exam:
    """Through the station's own classifier, and its own rule for confirming a visit."""

    predictions: Predictions
    records: list[set[str]]
    milliseconds: float

    @classmethod
    def take(
        cls, classifier: Classifier, examples: Iterable[Example], splits: Splits, store: Store
    ) -> "Exam":
        best, truth, records, seconds = [], [], [], []
        listener = Listener(classifier)
        for example in examples:
            sound, lookback, scores, events = store.sound(example.path), Lookback(), [], []
            for number, start in enumerate(range(0, len(sound), CHUNK_SAMPLES)):
                chunk = sound[start : start + CHUNK_SAMPLES]
                lead, began = lookback.lead_for(chunk, classifier.lead), time.thread_time()
                scores.append(classifier.scores(chunk, lead))
                seconds.append(time.thread_time() - began)
                if birds := listener.hear(chunk, lead, Site(), Moment(ALL_YEAR)).birds:
                    span = window_span(number)
                    event = classifier.event("exam", "file", *span, birds, range_filtered=False)
                    events.append(event)
            best.append(np.max(scores, axis=0))
            truth.append(splits.truth(example))
            records.append({visit.scientific_name for visit in confirmed_visits(events)})
        predictions = Predictions(np.array(best), np.array(truth))
        return cls(predictions, records, 1000 * float(np.median(seconds)))

    def records_section(self, splits: Splits, by_teacher: NDArray[np.bool_]) -> str:
        """Of the test split. A record is right only if the recording is labelled with it."""
        names = [each.scientific_name for each in splits.species]
        recorded = np.array([[name in records for name in names] for records in self.records])
        labelled = labelled_birds(splits.test, splits)
        columns = {"Records": recorded, "Right": recorded & labelled}
        if by_teacher.any():
            columns["Not in the label, but the teacher hears it"] = (
                recorded & ~labelled & by_teacher
            )
        known = self.predictions.truth >= 0
        birds = np.array([each.species is not None for each in splits.test])
        kinds = {"Its species": known, "Other birds": birds & ~known, "No bird": ~birds}
        rows = (
            (title, chosen.sum(), *(each[chosen].sum() for each in columns.values()))
            for title, chosen in (kinds | {"All": birds | ~birds}).items()
            if chosen.any()
        )
        records_table = table(("Test recordings", "Count", *columns), rows)
        return f"## What the station would record\n\n{records_table}"
