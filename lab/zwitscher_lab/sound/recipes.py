"""The recipes: each is a set of choices for the one way of training."""

import math
from dataclasses import dataclass, replace
from typing import Literal

from zwitscher_lab.spectrogram import MelSpectrogram

Activation = Literal["softmax", "sigmoid"]
Join = Literal["min", "mean", "mean-of-mins"]


@dataclass(frozen=True)
class Mel:
    sample_rate: int
    frame: tuple[int, int]
    """Two factors of its length in samples."""
    hop: int
    bands: int
    hertz: tuple[float, float]

    def spectrogram(self) -> MelSpectrogram:
        sizes = self.sample_rate, *self.frame, self.bands
        return MelSpectrogram(*sizes, *self.hertz, hop=self.hop, window="hann")

    def spectrogram_frames(self, seconds: float) -> int:
        """Those that lie wholly within a window."""
        overlapping = math.ceil(math.prod(self.frame) / self.hop) - 1
        return round(seconds * self.sample_rate) // self.hop - overlapping

    def frames(self, seconds: float) -> int:
        return round(seconds * self.sample_rate / self.hop)


@dataclass(frozen=True)
class Phase:
    epochs: int
    learning_rate: float
    only_head: bool = False


@dataclass(frozen=True)
class Recipe:
    mel: Mel
    seconds: float
    backbones: tuple[str, ...]
    """timm's names, or one of `networks.OWN`. Two joined by + are a mel and an MFCC branch."""
    phases: tuple[Phase, ...]
    batch: int

    # The model
    pretrained: tuple[bool, bool] = (True, False)
    """For the mel branch, and for the MFCC branch if there is one."""
    levels: Literal["decibels", "contrast"] = "decibels"
    hidden: tuple[tuple[int, float], ...] = ()
    """The width of each layer of the head, and the dropout after it."""
    dropout: float = 0.0
    loss: Activation = "softmax"
    activation: Activation = "softmax"
    """In use. A sigmoid is calibrated on the validation split."""
    least_precision: float = 0.0
    members: int = 1
    """For each backbone and fold."""
    folds: int = 1
    join: Join = "mean"
    neighbour_seconds: float = 0.0
    """In use, it also scores the windows this much earlier and later, and takes the mean."""

    # The data
    longest_seconds: float = 1800
    segment_seconds: float = 1800
    """Each stretch of a recording as long as this is drawn as often as a recording of its own."""
    least_per_species: int = 0
    quiet_share: float = 1.0
    """Only this share of the recordings is kept, from the quietest up."""
    noise_share: float = 0.05
    other_birds_share: float = 0.05
    soundscape_share: float = 0.0
    """These three are shares of the recordings drawn, as far as there are such."""
    remix_share: float = 0.0
    """Of each batch: 3 s windows made anew from the recordings, and labelled by the teacher."""
    secondary_share: float = 0.0
    teacher_filter: bool = False
    teacher_share: float = 0.0
    """Of each target."""
    hint_weight: float = 0.0
    """For also ranking the classes, and `hint_labels` of the teacher's others, as it does."""
    hint_labels: int = 256
    hint_temperature: float = 2.0

    # Each batch
    masks: tuple[int, int] = (0, 0)
    """The most bands and frames that are hidden."""
    mixup: float = 0.0
    cutmix: bool = False
    outdoors: bool = False
    """Other pitch, tempo, echo, microphones, noise and birds."""
    class_weights: bool = False
    label_smoothing: float = 0.0

    # The optimiser
    weight_decay: float = 1e-4
    gradient_limit: float = 2.0
    warm_up_share: float = 0.03
    batches_per_step: int = 1
    orthogonal: bool = False
    """Evens out the directions of the convolutions' gradients."""
    patience: int = 10
    best_by: str = "top-1"
    keeps_best: bool = True
    """Or else the last weights, where validation is too small to tell checkpoints apart."""

    @property
    def needs_teacher(self) -> bool:
        return any((self.teacher_share, self.hint_weight, self.soundscape_share, self.remix_share))

    @property
    def seconds_in_use(self) -> float:
        return self.seconds + 2 * self.neighbour_seconds


# The paper's app classifies 5 s at a time. It gives no rate or batch size for its CNNs.
_ZWITSCHERKASTEN = Recipe(
    mel=Mel(32_000, (16, 32), hop=512, bands=128, hertz=(0, 16_000)),
    seconds=5,
    backbones=("efficientnet_b0.ra_in1k",),
    phases=(Phase(epochs=15, learning_rate=1e-3),),
    batch=32,
    dropout=0.3,
    least_per_species=500,
    masks=(15, 35),
    class_weights=True,
    label_smoothing=0.1,
)

RECIPES = {
    "garden": Recipe(
        mel=Mel(48_000, (25, 40), hop=500, bands=96, hertz=(150, 11_000)),
        seconds=3,
        backbones=("plain",),
        phases=(Phase(epochs=80, learning_rate=3e-3),),
        batch=48,
        levels="contrast",
        dropout=0.1,
        loss="sigmoid",
        activation="sigmoid",
        least_precision=0.96,  # validation has fewer confusing birds than a garden
        longest_seconds=30,
        least_per_species=30,
        noise_share=0.07,
        other_birds_share=0.3,
        remix_share=0.65,
        hint_weight=0.25,
        teacher_filter=True,
        teacher_share=0.2,
        outdoors=True,
        weight_decay=0.05,
        orthogonal=True,
        best_by="cmAP",
        keeps_best=False,
    ),
    "mobilenetv3-small": replace(
        _ZWITSCHERKASTEN,
        backbones=("mobilenetv3_small_100.lamb_in1k",),
        hidden=((1024, 0.4),),
        dropout=0,
    ),
    "efficientnet-b0": _ZWITSCHERKASTEN,
    "efficientnet-b3": replace(
        _ZWITSCHERKASTEN,
        backbones=("efficientnet_b3.ra2_in1k",),
        hidden=((1280, 0.5), (640, 0.3)),
        dropout=0,
        gradient_limit=1,
    ),
    "passt": replace(
        _ZWITSCHERKASTEN,
        backbones=("passt",),
        phases=(Phase(20, 1e-4, only_head=True), Phase(30, 1e-5)),
        batch=4,
        batches_per_step=16,
        hidden=((1024, 0.2),),
        dropout=0,
        mixup=0.4,
        gradient_limit=1,
        warm_up_share=0.3,  # as in a one-cycle schedule
    ),
    "birdclef-2024": Recipe(
        mel=Mel(32_000, (32, 32), hop=500, bands=128, hertz=(40, 15_000)),
        seconds=10,
        backbones=("efficientnet_b0.ra_in1k", "regnety_008.pycls_in1k"),
        phases=(Phase(epochs=10, learning_rate=2e-3),),
        batch=96,
        activation="sigmoid",
        members=3,
        neighbour_seconds=2.5,
        segment_seconds=60,
        quiet_share=0.8,
        soundscape_share=0.3,
        secondary_share=0.5,
        teacher_filter=True,
        teacher_share=0.05,
        masks=(16, 64),
        cutmix=True,
        weight_decay=0.01,
        best_by="macro ROC-AUC",
    ),
    "dual-branch": Recipe(
        mel=Mel(32_000, (32, 32), hop=512, bands=128, hertz=(0, 16_000)),
        seconds=10,
        backbones=("resnet50.a1_in1k+convnextv2_pico.fcmae",),
        phases=(Phase(epochs=30, learning_rate=1e-3),),
        batch=32,
        loss="sigmoid",
        activation="sigmoid",
        folds=3,
        segment_seconds=10,
        weight_decay=0.01,
        patience=3,
        best_by="macro ROC-AUC",
    ),
}
