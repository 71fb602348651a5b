"""What is to be trained, and what came of it."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from pathlib import Path

from zwitscher_audio_classifier.classifier import Classifier
from zwitscher_lab.sound.recipes import Recipe
from zwitscher_lab.splits import Splits


@dataclass(frozen=True)
class Job:
    name: str
    recipe: Recipe
    folders: Sequence[Path]
    output: Path
    steps: int | None = None
    """For each network, in place of the recipe's epochs."""
    seed: int = 0
    weights: Path | None = None
    all_licences: bool = False
    variants: Collection[str] = ()


@dataclass(frozen=True)
class Trained:
    backbone: str
    steps: int
    processor_seconds: float
    validation_score: float


@dataclass(frozen=True)
class Outcome:
    splits: Splits
    networks: list[Trained]
    teacher: Classifier | None
