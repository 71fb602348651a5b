"""Exporting a trained model, examining the file, and writing its papers."""

from pathlib import Path

import numpy as np
import soxr
import torch
from rich.progress import Progress
from torch import Tensor

from zwitscher.models.catalogue import BIRDNET_LICENCE, BIRDNET_TITLE
from zwitscher.models.description import read_description
from zwitscher.sound import SAMPLE_RATE
from zwitscher_audio_classifier.classifier import Classifier
from zwitscher_lab.export import export_onnx
from zwitscher_lab.papers import table, write_card, write_description, write_report
from zwitscher_lab.sound.exam import Exam, teachers_birds
from zwitscher_lab.sound.job import Job, Outcome
from zwitscher_lab.sound.model import SoundModel
from zwitscher_lab.sound.store import Store
from zwitscher_lab.tracking import Log
from zwitscher_lab.variants import write_core_ml, write_int8

EXPORT_CHECKS = 4
INT8_EXAMPLES = 48


def publish(
    model: SoundModel,
    job: Job,
    outcome: Outcome,
    store: Store,
    progress: Progress,
    log: Log,
) -> Path:
    recipe, splits, file = job.recipe, outcome.splits, job.output / f"{job.name}.onnx"
    count = INT8_EXAMPLES if "int8" in job.variants else EXPORT_CHECKS
    waveforms = _waveforms(job, outcome, store, count)
    export_onnx(model, waveforms[:EXPORT_CHECKS], file, input_name="samples", output_name="scores")
    files = {"Test": file}
    if "int8" in job.variants:
        files["Test, int8"] = write_int8(file, waveforms[:, None].numpy())

    exams, facts = {}, _facts(job, outcome)
    for title, each in files.items():
        description = write_description(
            each,
            splits.species,
            sample_rate=recipe.mel.sample_rate,
            seconds=recipe.seconds_in_use,
            activation="none",
        )
        classifier = Classifier(read_description(description))
        tracked = progress.track(splits.test, description=title)
        exams[title] = exam = Exam.take(classifier, tracked, splits, store)
        size = f"{each.stat().st_size / 1e6:.1f} MB"
        facts[f"`{each.name}`"] = f"{size}; {exam.milliseconds:.1f} ms a window on one core"
    log(exams["Test"].predictions.metrics(), 0)

    header = "Network", "Steps at most", "Processor minutes", f"Validation {recipe.best_by}"
    rows = (
        (
            each.backbone,
            each.steps,
            f"{each.processor_seconds / 60:.1f}",
            f"{each.validation_score:.3f}",
        )
        for each in outcome.networks
    )
    by_teacher = teachers_birds(splits.test, splits, store, outcome.teacher)
    sections = table(header, rows), exams["Test"].records_section(splits, by_teacher)
    write_report(file, splits, facts, {t: each.predictions for t, each in exams.items()}, *sections)
    purpose = f"Names {len(splits.species)} species of bird by their sound."
    write_card(file, splits, purpose, facts, _sources(job, outcome))
    if "core-ml" in job.variants:
        write_core_ml(model, waveforms[:1], file.with_suffix(".mlpackage"))
    return file.with_suffix(".toml")


def _waveforms(job: Job, outcome: Outcome, store: Store, count: int) -> Tensor:
    examples, rate = outcome.splits.train, job.recipe.mel.sample_rate
    length = round(job.recipe.seconds_in_use * rate)
    sounds = (
        store.sound(each.path) for each in examples[:: max(len(examples) // count, 1)][:count]
    )
    return torch.tensor(
        np.array([np.resize(soxr.resample(s, SAMPLE_RATE, rate), length) for s in sounds])
    )


def _facts(job: Job, outcome: Outcome) -> dict[str, str]:
    recipe, splits = job.recipe, outcome.splits
    networks = ", ".join(dict.fromkeys(each.backbone for each in outcome.networks))
    joined = f"; {len(outcome.networks)} joined by {recipe.join}" * (len(outcome.networks) > 1)
    sizes = (len(part) for part in (splits.train, splits.validation, splits.test))
    teacher = outcome.teacher
    model_labelled = f", and model-labelled by {teacher.description.name}" if teacher else ""
    return {
        "Input": f"`samples`: {recipe.seconds_in_use:g} s, mono, {recipe.mel.sample_rate} Hz",
        "Output": "`scores`: from 0 to 1, for each line of `labels.txt`",
        "Network": networks + joined,
        "Training": f"{outcome.networks[0].steps} steps of "
        f"{recipe.batch * recipe.batches_per_step} windows, seed {job.seed}",
        "Labels": f"As given with the recordings{model_labelled}",
        "Recordings": "{} in training, {} in validation, {} in the test".format(*sizes),
    }


def _sources(job: Job, outcome: Outcome) -> dict[str, str]:
    sources = {
        name: "As its publisher states"
        for backbone in job.recipe.backbones
        for name, pretrained in zip(backbone.split("+"), job.recipe.pretrained, strict=False)
        if pretrained and name not in ("plain", "passt-tiny")
    }
    if outcome.teacher:
        teacher = outcome.teacher.description.name
        sources[teacher] = BIRDNET_LICENCE if teacher == BIRDNET_TITLE else "As its card states"
    return sources
