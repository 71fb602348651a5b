"""`zwitscher train`. Each command imports the lab only when it runs."""

from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

from zwitscher_cli import download
from zwitscher_cli.options import require, settings_with
from zwitscher_cli.train_pictures import pictures
from zwitscher_cli.train_sound import sound

app = typer.Typer(no_args_is_help=True, rich_markup_mode=None)
app.command()(sound)
app.command()(pictures)
app.add_typer(download.app, name="download")

Folder = Annotated[
    Path, Option("--output", "-o", metavar="DIR", help="For the model and its report.")
]


@app.command()
def gate(
    recordings: Annotated[
        Path, Argument(metavar="[DIR]", help="Laid out as docs/gate.md describes.")
    ] = Path("../shared/data/audio"),
    output: Folder = Path("trained-gate"),
    architecture: Annotated[str | None, Option(help="cnn, or the paper's cnn-gru.")] = None,
    steps: Annotated[int | None, Option(help="[default: as for the packaged gate]")] = None,
    seed: int = 0,
) -> None:
    """Train the bird/no-bird gate, with BirdNET as its teacher."""
    require("torch")
    from zwitscher_audio_classifier.classifier import Classifier
    from zwitscher_audio_classifier.loading import BIRDNET_PREPARATION
    from zwitscher_audio_classifier.preparation import describe_birdnet
    from zwitscher_cli.terminal import prepare_aloud
    from zwitscher_lab.gate import train

    teacher = Classifier(describe_birdnet(prepare_aloud(BIRDNET_PREPARATION, settings_with())))
    train.train_gate(
        recordings,
        output,
        teacher.best_bird_score,
        architecture or train.DEFAULT_ARCHITECTURE,
        train.DEFAULT_STEPS if steps is None else steps,
        seed,
    )
    print(f"Wrote gate.onnx, its model card and report.md to {output}.")
    print(f"To use it, set ZWITSCHER_GATE_MODEL={output.absolute() / 'gate.onnx'}")


@app.command()
def voice(
    recordings: Annotated[
        Path, Argument(metavar="DIR", help="Birds and noise, laid out as docs/gate.md describes.")
    ],
    voices: Annotated[Path, Argument(metavar="VOICES", help="As docs/speech.md describes.")],
    output: Folder = Path("trained-voice"),
    steps: Annotated[int | None, Option(min=1, help="[default: as for the packaged one]")] = None,
    seed: Annotated[int, Option(min=0)] = 0,
) -> None:
    """Train the network that finds speech under birds."""
    require("torch")
    from zwitscher_audio_classifier.speech.under_birds import PACKAGED_MODEL
    from zwitscher_lab.voice import train

    train.train_voice(recordings, voices, output, steps or train.DEFAULT_STEPS, seed)
    print(f"Wrote voice.onnx and its model card to {output}.")
    print(f"To use it, copy it over {PACKAGED_MODEL}")


@app.command()
def detector(
    pictures: Annotated[
        Path, Argument(metavar="DIR", help="Laid out as docs/detector.md describes.")
    ],
    output: Folder = Path("trained-detector"),
    start: Annotated[str, Option(help="Ultralytics weights, or an architecture.")] = "yolo11n.pt",
    epochs: Annotated[int, Option(min=1)] = 100,
    side: Annotated[int, Option(min=32, help="Of the pictures in training.")] = 320,
    seed: int = 0,
) -> None:
    """Train a YOLO on pictures with boxes, for birds or for their species."""
    require("ultralytics")
    from zwitscher_lab.detector.train import train_detector

    trained = train_detector(pictures, output, start, epochs, side, seed)
    print(f"mAP50 on the pictures held back: {trained.map50:.2f}")
    print(f"To use it, set ZWITSCHER_DETECTOR={trained.model}")


@app.command()
def text_vectors(
    output: Annotated[Path, Option("--output", "-o", metavar="FILE")] = Path("text_vectors.npz"),
) -> None:
    """Compute the vectors that SigLIP compares pictures with."""
    require("transformers")
    from zwitscher_lab.siglip.compute import compute_text_vectors

    compute_text_vectors(output)
    print(f"Wrote {output}.")
