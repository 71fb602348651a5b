"""From folders of recordings to a model for the station, with its papers."""

import math
from collections.abc import Callable, Collection, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import nullcontext
from dataclasses import asdict, replace
from functools import partial
from itertools import product
from pathlib import Path
from zlib import crc32

import numpy as np
import torch
from rich.progress import Progress
from torch import Tensor, nn

from zwitscher.chances import Floats, chance_of
from zwitscher.media.suffixes import SOUND_SUFFIXES
from zwitscher_audio_classifier.classifier import Classifier
from zwitscher_lab.evaluation import Predictions
from zwitscher_lab.labelled import Example, check_readable, read_examples
from zwitscher_lab.papers import make_folder
from zwitscher_lab.sound.augment import next_batch
from zwitscher_lab.sound.calibration import Calibration
from zwitscher_lab.sound.exam import labelled_birds, teachers_birds, validation_logits
from zwitscher_lab.sound.job import Job, Outcome, Trained
from zwitscher_lab.sound.lessons import Lessons, without_duplicates
from zwitscher_lab.sound.losses import batch_loss
from zwitscher_lab.sound.mining import mined
from zwitscher_lab.sound.model import Member, SoundModel
from zwitscher_lab.sound.networks import Network
from zwitscher_lab.sound.orthogonal import orthogonal_gradients
from zwitscher_lab.sound.publish import publish
from zwitscher_lab.sound.recipes import Phase, Recipe
from zwitscher_lab.sound.remix_pool import remix_plan
from zwitscher_lab.sound.store import Store
from zwitscher_lab.sound.teaching import class_columns
from zwitscher_lab.splits import Splits, split
from zwitscher_lab.tracking import Log, tracked
from zwitscher_lab.training import Run, best_device, fast_precision, fit
from zwitscher_lab.variants import check_core_ml


def train_sound(
    job: Job, wanted: Collection[str] | None, load_teacher: Callable[[], Classifier]
) -> Path:
    """Returns the model's description. An interrupted run goes on from its checkpoints."""
    recipe = job.recipe
    if "core-ml" in job.variants:
        check_core_ml()
    examples = read_examples(job.folders, SOUND_SUFFIXES)
    examples = [each for each in examples if recipe.soundscape_share or not each.unlabelled]
    divide = partial(split, wanted=wanted, all_licences=job.all_licences)
    classes = len(divide(examples).species)
    for name in recipe.backbones:  # a wrong name or a failed download shows now
        Network(recipe, name, classes, job.weights)
    teacher = load_teacher() if recipe.needs_teacher else None
    make_folder(job.output)
    store = Store(job.output / "features", recipe)

    with Progress() as progress:
        reading = progress.track(examples, description="Reading")
        check_readable(reading, lambda each: store.facts(each.path))
        splits = divide(without_duplicates(examples, store))
        if teacher:
            _ask(teacher, splits, recipe, store, progress)
        with tracked(job.output, job.name, asdict(recipe) | {"seed": job.seed}) as log:
            school = _School(job, store, teacher, progress, log)
            folds = splits.folds(recipe.folds)
            families = [
                [school.train(name, *each) for each in product(folds, range(recipe.members))]
                for name in recipe.backbones
            ]
            outcome = Outcome(splits, school.networks, teacher)
            model = SoundModel(families, recipe).eval()
            return publish(model, job, outcome, store, progress, log)


def _ask(teacher: Classifier, splits: Splits, recipe: Recipe, store: Store, bar: Progress) -> None:
    """On all cores. What needs the answers later finds them on the disk."""

    def for_each(
        examples: Collection[Example], ask: Callable[[Example], object], title: str
    ) -> None:
        with ThreadPoolExecutor(torch.get_num_threads()) as pool:
            for _ in bar.track(pool.map(ask, examples), len(examples), description=title):
                pass

    birds = [e for e in splits.train + splits.validation + splits.test if e.species or e.unlabelled]
    for_each(birds, lambda each: store.taught(each.path, teacher), "Asking the teacher")
    if recipe.remix_share:
        plan, columns = remix_plan(splits), class_columns(teacher, splits.species)
        for_each(plan, lambda e: mined(e.path, store, teacher, columns, plan[e]), "Remixing")


class _School:
    def __init__(
        self, job: Job, store: Store, teacher: Classifier | None, progress: Progress, log: Log
    ) -> None:
        self._job, self._recipe, self._store = job, job.recipe, store
        self._teacher, self._progress, self._log = teacher, progress, log
        self.networks: list[Trained] = []

    def train(self, backbone: str, splits: Splits, _member: int) -> Member:
        job, recipe, number = self._job, self._recipe, len(self.networks) + 1
        seed = job.seed * 1000 + number
        torch.manual_seed(seed)
        lessons = Lessons(splits, recipe, self._store, self._teacher)
        network = Network(recipe, backbone, lessons.outputs, job.weights)
        network.to(best_device(), memory_format=torch.channels_last)  # type: ignore[call-overload]
        # Choices that only matter after training may change without training anew.
        learning = replace(recipe, backbones=(), members=1, join="mean", least_precision=0)
        title = f"{backbone} {splits.digest()} {crc32(repr(learning).encode()):08x}"

        def log(figures: Mapping[str, float], step: int) -> None:
            self._log({f"{key} {number}": value for key, value in figures.items()}, steps + step)

        steps, seconds = 0, 0.0
        for index, phase in enumerate(recipe.phases, start=1):
            run = self._run(title, phase, lessons, seed)
            network.backbone.requires_grad_(not phase.only_head)
            checkpoint = job.output / f"checkpoint-{number}-{index}.pt"
            loss = partial(self._loss, network, lessons)
            validate = partial(self._validate, splits) if recipe.keeps_best else None
            steadied = recipe.orthogonal and not phase.only_head
            with orthogonal_gradients(network) if steadied else nullcontext():
                seconds += fit(network, loss, run, checkpoint, self._progress, validate, log)
            steps += run.steps
        logits = validation_logits(network, splits, recipe, self._store)
        self.networks.append(Trained(backbone, steps, seconds, self._score(splits, logits)))
        network.keep_outputs(len(splits.species))
        member = Member(network, recipe, self._calibration(splits, logits))
        return member.to("cpu", memory_format=torch.contiguous_format)  # type: ignore[call-overload,no-any-return]

    def _run(self, title: str, phase: Phase, lessons: Lessons, seed: int) -> Run:
        recipe = self._recipe
        per_epoch = lessons.per_epoch / recipe.batch / recipe.batches_per_step
        if self._job.steps:
            per_epoch = self._job.steps / sum(each.epochs for each in recipe.phases)
        return Run(
            title,
            max(round(phase.epochs * per_epoch), 1),
            seed,
            phase.learning_rate,
            recipe.weight_decay,
            recipe.gradient_limit,
            recipe.warm_up_share,
            recipe.batches_per_step,
            recipe.patience,
        )

    def _loss(self, network: Network, lessons: Lessons) -> Tensor:
        recipe, device = self._recipe, best_device()
        levels, targets = (each.to(device) for each in next_batch(lessons, recipe))
        with fast_precision(device.type):
            logits = network(levels.contiguous(memory_format=torch.channels_last)).float()
        return batch_loss(logits, targets, recipe, lessons.class_weights)

    def _validate(self, splits: Splits, network: nn.Module) -> float:
        return self._score(splits, validation_logits(network, splits, self._recipe, self._store))

    def _score(self, splits: Splits, logits: list[Floats]) -> float:
        best = chance_of([windows.max(axis=0) for windows in logits])
        truth = np.array(list(map(splits.truth, splits.validation)))
        score = Predictions(best, truth).metrics()[self._recipe.best_by]
        return 0.0 if math.isnan(score) else score

    def _calibration(self, splits: Splits, logits: list[Floats]) -> Calibration:
        if self._recipe.activation == "softmax":
            return Calibration()
        right = labelled_birds(splits.validation, splits)
        unsure = teachers_birds(splits.validation, splits, self._store, self._teacher)
        return Calibration.fit(logits, right, unsure, self._recipe.least_precision)
