"""`zwitscher train sound`."""

import re
from dataclasses import replace
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Option

from zwitscher.errors import ZwitscherError, did_you_mean
from zwitscher_cli.options import require, settings_with

if TYPE_CHECKING:
    from zwitscher_audio_classifier.classifier import Classifier
    from zwitscher_lab.sound.recipes import Recipe

DISTILLED_SHARE = 0.5


class Pretrained(StrEnum):
    NONE = "none"
    MEL = "mel"
    MFCC = "mfcc"
    BOTH = "both"


class Join(StrEnum):
    MIN = "min"
    MEAN = "mean"
    MEAN_OF_MINS = "mean-of-mins"


Count = Annotated[int | None, Option(min=1, help="[default: the recipe's]")]


def sound(
    folders: Annotated[
        list[Path], Argument(metavar="DIR...", help="With a folder of recordings for each species.")
    ],
    recipe: Annotated[
        str,
        Option(
            help="garden, mobilenetv3-small, efficientnet-b0, efficientnet-b3, passt, "
            "birdclef-2024 or dual-branch."
        ),
    ] = "garden",
    output: Annotated[
        Path | None, Option("--output", "-o", metavar="DIR", help="[default: trained-RECIPE]")
    ] = None,
    name: Annotated[
        str | None, Option(help="Stored with its records. [default: my-RECIPE]")
    ] = None,
    species_list: Annotated[
        Path | None, Option(metavar="FILE", help="Name only these, and learn to ignore the rest.")
    ] = None,
    epochs: Count = None,
    steps: Annotated[
        int | None, Option(min=1, help="For each network, in place of epochs.")
    ] = None,
    batch: Count = None,
    learning_rate: Annotated[float | None, Option(min=1e-8, max=1)] = None,
    seconds: Annotated[float | None, Option(min=3, max=15, help="Of a window.")] = None,
    backbone: Annotated[
        list[str] | None, Option(metavar="NAME", help="From timm; repeat it for an ensemble.")
    ] = None,
    members: Annotated[int | None, Option(min=1, help="Networks for each backbone.")] = None,
    folds: Annotated[int | None, Option(min=1, help="Cross-validate, and join the folds.")] = None,
    join: Annotated[Join | None, Option(help="An ensemble's scores.")] = None,
    pretrained: Annotated[Pretrained | None, Option(help="Which branches are.")] = None,
    weights: Annotated[
        Path | None, Option(metavar="FILE", help="PaSST's, in place of a download.")
    ] = None,
    teacher: Annotated[
        str | None, Option(metavar="NAME", help="Distil from birdnet, or a model's description.")
    ] = None,
    seed: Annotated[int, Option(min=0)] = 0,
    all_licences: Annotated[
        bool, Option("--all-licences", help="Also learn from what forbids derivatives.")
    ] = False,
    int8: Annotated[bool, Option("--int8", help="Also write and test an 8-bit model.")] = False,
    core_ml: Annotated[bool, Option("--core-ml", help="Also convert it for an iPhone.")] = False,
) -> None:
    """Train a model that names species by their sound."""
    require("timm")
    from zwitscher_cli.recordings.species_list import read_species_list
    from zwitscher_lab.downloads.species import all_birds
    from zwitscher_lab.sound.job import Job
    from zwitscher_lab.sound.train import train_sound

    branches = pretrained and (pretrained in ("mel", "both"), pretrained in ("mfcc", "both"))
    chosen = _recipe(
        recipe,
        epochs,
        learning_rate,
        batch=batch,
        seconds=seconds,
        backbones=tuple(backbone) if backbone else None,
        members=members,
        folds=folds,
        join=join and join.value,
        pretrained=branches,
    )
    if teacher and not chosen.needs_teacher:
        chosen = replace(chosen, teacher_share=DISTILLED_SHARE)
    if not re.fullmatch(r"[\w-]{1,64}", name := name or f"my-{recipe.lower()}"):
        raise ZwitscherError("--name may hold up to 64 letters, digits, - and _.")
    output = output or Path(f"trained-{recipe.lower()}")
    variants = ["int8"] * int8 + ["core-ml"] * core_ml
    job = Job(name, chosen, folders, output, steps, seed, weights, all_licences, variants)
    wanted = read_species_list(species_list, all_birds(), {}) if species_list else None
    description = train_sound(job, wanted, lambda: _teacher(teacher or "birdnet"))
    print(f"Wrote the model, its card and report.md to {output}.")
    print(f"To use it, set ZWITSCHER_SOUND_MODEL={description.absolute()}")


def _recipe(name: str, epochs: int | None, rate: float | None, **choices: Any) -> "Recipe":
    from zwitscher.sound import LONGEST_WINDOW_SECONDS
    from zwitscher_lab.sound.recipes import RECIPES

    if (recipe := RECIPES.get(name.lower())) is None:
        raise ZwitscherError(f"There is no recipe {name!r}.{did_you_mean(name, RECIPES)}")
    phases = tuple(
        replace(each, epochs=epochs or each.epochs, learning_rate=rate or each.learning_rate)
        for each in recipe.phases
    )
    recipe = replace(recipe, phases=phases, **{k: v for k, v in choices.items() if v is not None})
    room = (LONGEST_WINDOW_SECONDS - recipe.seconds) / 2
    return replace(recipe, neighbour_seconds=min(recipe.neighbour_seconds, room))


def _teacher(name: str) -> "Classifier":
    from zwitscher_audio_classifier.classifier import Classifier
    from zwitscher_audio_classifier.loading import describe_sound_model
    from zwitscher_cli.terminal import prepare_aloud

    return Classifier(describe_sound_model(settings_with(sound_model=name), prepare_aloud))
