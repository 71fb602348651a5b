"""`zwitscher train pictures`. It imports the lab only when it runs."""

import math
import shlex
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from zwitscher.errors import ZwitscherError
from zwitscher_cli.options import SpeciesList, require, settings_with

if TYPE_CHECKING:
    from zwitscher_lab.pictures.recipes import Plan
    from zwitscher_lab.pictures.teacher import Teacher
    from zwitscher_lab.splits import Splits
    from zwitscher_vision.detector import Detector

BY_RECIPE = "[default: the recipe's]"


class RecipeName(StrEnum):
    MOBILENET = "mobilenetv3-small"
    B0 = "efficientnet-b0"
    B1 = "efficientnet-b1"
    YOLO = "yolo"


def pictures(
    folders: Annotated[
        list[Path], Argument(metavar="DIR...", help="With a folder of photos for each species.")
    ],
    recipe: Annotated[RecipeName, Option()] = RecipeName.MOBILENET,
    output: Annotated[
        Path | None, Option("--output", "-o", metavar="DIR", help="[default: trained-RECIPE]")
    ] = None,
    species_list: SpeciesList = None,
    detector: Annotated[
        str, Option(metavar="FILE", help="Finds the bird in each photo: yolo, a file, or none.")
    ] = "yolo",
    teacher: Annotated[
        str | None, Option(metavar="NAME", help="siglip, mobilenet, or a model's .toml file.")
    ] = None,
    epochs: Annotated[int | None, Option(min=1, help=BY_RECIPE)] = None,
    steps: Annotated[int | None, Option(min=1, help="Batches, in place of --epochs.")] = None,
    batch: Annotated[int | None, Option(min=2, help=BY_RECIPE)] = None,
    side: Annotated[int | None, Option(min=64, max=1280, help=f"In pixels. {BY_RECIPE}")] = None,
    learning_rate: Annotated[float | None, Option(help=BY_RECIPE)] = None,
    seed: Annotated[int, Option(min=0, max=2**31 - 1)] = 0,
    pretrained: Annotated[bool, Option(help="Start from the published weights.")] = True,
    start: Annotated[
        str | None, Option(metavar="FILE", help="Other weights, or for yolo an architecture.")
    ] = None,
    all_licences: Annotated[
        bool, Option("--all-licences", help="Also learn from photos that forbid derivatives.")
    ] = False,
    int8: Annotated[bool, Option("--int8", help="Also write and test a model in int8.")] = False,
    core_ml: Annotated[bool, Option("--core-ml", help="Also convert it for Core ML.")] = False,
) -> None:
    """Train a model that names birds in pictures. Run it again to resume."""
    one_stage = recipe == RecipeName.YOLO
    _refuse(
        {
            "Give --epochs or --steps, not both.": epochs and steps,
            "--start does not go with --no-pretrained.": start and not pretrained,
            "--learning-rate must be above 0.": learning_rate is not None
            and not 0 < learning_rate < math.inf,
            "The yolo recipe takes no --teacher.": one_stage and teacher,
            "The yolo recipe needs a --detector to draw its boxes.": one_stage
            and detector == "none",
            "For yolo, --side must be a multiple of 32.": one_stage and side and side % 32,
        }
    )
    require("ultralytics" if one_stage else "timm")
    from zwitscher_lab.pictures.photos import read_photos
    from zwitscher_lab.pictures.recipes import Plan, recipe_named

    chosen = recipe_named(
        recipe, epochs=epochs, batch=batch, side=side, learning_rate=learning_rate
    )
    output = output or Path(f"trained-{recipe}")
    plan = Plan(chosen, output, steps, seed, pretrained, start, int8, core_ml)
    splits = read_photos(folders, _listed(species_list), all_licences)
    finder = _detector(detector, may_do_without=not one_stage)
    if one_stage and finder:
        from zwitscher_lab.pictures.one_stage import train_one_stage

        trained = train_one_stage(splits, finder, plan)
    else:
        from zwitscher_lab.pictures.classifier import train_classifier

        trained = train_classifier(splits, finder, _teacher(teacher, splits, plan), plan)
    figures = ", ".join(f"{name} {value:.3f}" for name, value in trained.figures.items())
    print(f"On the test split: {figures}.")
    print(f"Wrote the model, its model card and report.md to {output}.")
    print(f"To use it, set {trained.setting}={shlex.quote(str(trained.file))}")


def _refuse(faults: dict[str, object]) -> None:
    if found := [message for message, applies in faults.items() if applies]:
        raise ZwitscherError("\n".join(found))


def _listed(species_list: Path | None) -> set[str] | None:
    from zwitscher_cli.recordings.species_list import read_species_list
    from zwitscher_lab.downloads.species import all_birds

    return read_species_list(species_list, all_birds(), {}) if species_list else None


def _detector(name: str, may_do_without: bool) -> "Detector | None":
    from zwitscher_cli.terminal import prepare_aloud
    from zwitscher_vision.loading import load_detector
    from zwitscher_vision.yolo_preparation import YOLO

    settings = settings_with(detector=name)
    try:
        return load_detector(settings, prepare_aloud)
    except ZwitscherError as error:
        if name != YOLO:
            raise
        advice = "Give a YOLO in ONNX form with --detector FILE"
        whole = ", or learn from whole photos with --detector none" * may_do_without
        raise ZwitscherError(f"{error}\n{advice}{whole}.") from None


def _teacher(name: str | None, splits: "Splits", plan: "Plan") -> "Teacher | None":
    from zwitscher_cli.terminal import prepare_aloud, say
    from zwitscher_lab.pictures.teacher import Teacher
    from zwitscher_vision.loading import load_classifier

    model = load_classifier(settings_with(picture_model=name), prepare_aloud) if name else None
    if model is None:
        return None
    teacher = Teacher(model, splits.species, plan.cache)
    for species in teacher.unknown:
        say(f"{teacher.name} does not know {species.scientific_name}, so only its photos teach it.")
    return teacher
