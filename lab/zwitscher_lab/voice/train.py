"""From folders of birds and of voices to the network that finds speech, and its papers."""

import math
import zlib
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
import torch
from rich.progress import Progress
from torch import Tensor, nn
from torch.nn import functional

from zwitscher.errors import ZwitscherError
from zwitscher.sound import Samples, padded
from zwitscher_audio_classifier.speech.under_birds import PIECE_SAMPLES, THRESHOLD_KEY, UnderBirds
from zwitscher_lab.corpus import Recording, Split, read_corpus
from zwitscher_lab.export import export_onnx, set_metadata
from zwitscher_lab.papers import make_folder
from zwitscher_lab.training import Run, check_resumable, fast_precision, fit
from zwitscher_lab.voice.card import write_card
from zwitscher_lab.voice.mistakes import find_mistakes
from zwitscher_lab.voice.network import FRAMES_PER_VERDICT, VoiceFinder, VoiceNetwork, clip_logits
from zwitscher_lab.voice.scenes import Scenes, Stage
from zwitscher_lab.voice.sounds import VOICES, Shelves, Sound, has_people, load, read_voices

DEFAULT_STEPS = 13_000
LEARNING_RATE = 3e-3
WEIGHT_DECAY = 0.06
# The intelligibility of the faintest voices: at first far too faint for words, then nearly so.
FAINTEST, FAINTEST_IN_REVISION = 0.16, 0.22
REVISION_SHARE = 0.14  # so many steps again, on its mistakes
# Now and then somebody talks behind a bird. Such a scene must not teach that voices are birds.
UNMARKED_SPEECH = 0.01
WITHHELD_BIRDS = 0.03  # of the validation clips, which sets the threshold
EXPORT_CHECKS = 8


def train_voice(
    data: Path, voices: Path, output: Path, steps: int = DEFAULT_STEPS, seed: int = 0
) -> None:
    """Write voice.onnx, MODEL_CARD.md and CREDITS.csv to the folder `output`.

    An interrupted run goes on from the checkpoint in that folder, with other scenes than an
    unbroken run would have met.
    """
    recordings = read_recordings(data, voices)
    training = _part(recordings, Split.TRAIN, needs=("species", "noise", VOICES))
    validation = _part(recordings, Split.VALIDATION, needs=("species",))
    make_folder(output)
    names = "\n".join(recording.path.name for recording in training)
    run = Run(f"voice {zlib.crc32(names.encode())}", steps, seed, LEARNING_RATE, WEIGHT_DECAY)
    checkpoint = output / "checkpoint.pt"
    check_resumable(checkpoint, run)

    with Progress() as progress:
        sounds = load(progress.track(training + validation, description="Reading"))
        network = _trained(sounds[: len(training)], run, checkpoint, progress)

    clips = _bird_clips(sounds[len(training) :])
    model = output / "voice.onnx"
    examples = torch.from_numpy(np.stack([padded(c, PIECE_SAMPLES) for c in clips[:EXPORT_CHECKS]]))
    export_onnx(VoiceFinder(network), examples, model, input_name="samples", output_name="speech")
    _set_threshold(model, clips)
    write_card(model, run, training + validation)


def read_recordings(data: Path, voices: Path) -> list[Recording]:
    return [each for each in read_corpus(data) + read_voices(voices) if not has_people(each)]


def _part(recordings: Sequence[Recording], split: Split, needs: Sequence[str]) -> list[Recording]:
    part = [recording for recording in recordings if recording.split is split]
    for folder in needs:
        if not any(recording.folder == folder for recording in part):
            raise ZwitscherError(
                f"The {split} split has no recording from {folder}/. Add recordings that "
                "allow derivatives, from more people or sources."
            )
    return part


def _trained(
    sounds: Sequence[Sound], run: Run, checkpoint: Path, progress: Progress
) -> VoiceNetwork:
    torch.manual_seed(run.seed)
    shelves = Shelves(sounds)
    stage, network = Stage(shelves, FAINTEST), VoiceNetwork()
    network.to(memory_format=torch.channels_last)
    fit(network, lambda: _loss(network, stage.draw()), run, checkpoint, progress)

    torch.manual_seed(run.seed + 1)
    stage = Stage(shelves, FAINTEST_IN_REVISION, find_mistakes(network, sounds))
    steps = math.ceil(REVISION_SHARE * run.steps)
    revision = replace(run, steps=steps, seed=run.seed + 1, learning_rate=run.learning_rate / 4)
    checkpoint = checkpoint.with_stem("revision")
    fit(network, lambda: _loss(network, stage.draw()), revision, checkpoint, progress)
    return network


def _loss(network: nn.Module, scenes: Scenes) -> Tensor:
    """The station uses only the scene's verdict. Moments and cells give far more to learn from."""
    with fast_precision():
        logits, share_logits = network(scenes.mel)
    heard = functional.max_pool1d(scenes.heard.float(), FRAMES_PER_VERDICT, ceil_mode=True) > 0
    near_speech = functional.max_pool1d(scenes.spoken.float(), 21, FRAMES_PER_VERDICT, 10) > 0
    by_moment = _surprise(logits, heard) * (heard | ~near_speech)
    by_scene = _surprise(clip_logits(logits), scenes.spoken.any(dim=1))
    shares = functional.avg_pool1d(scenes.voice_share, FRAMES_PER_VERDICT, ceil_mode=True)
    by_cell = functional.binary_cross_entropy_with_logits(share_logits, shares)
    return 0.25 * by_scene.mean() + by_moment.mean() + 3 * by_cell


def _surprise(logits: Tensor, speech: Tensor) -> Tensor:
    no_speech = torch.log(torch.sigmoid(-logits) * (1 - UNMARKED_SPEECH) + UNMARKED_SPEECH)
    return -torch.where(speech, functional.logsigmoid(logits), no_speech)


def _bird_clips(sounds: Sequence[Sound]) -> list[Samples]:
    return [
        clip.float().numpy()
        for sound in sounds
        if sound.recording.folder in ("species", "soundscapes")
        for clip in sound.samples.split(PIECE_SAMPLES)[:2]  # type: ignore[no-untyped-call]
    ]


def _set_threshold(model: Path, clips: Sequence[Samples]) -> None:
    set_metadata(model, {THRESHOLD_KEY: "0"})
    scores = list(map(UnderBirds(model).score, clips))
    set_metadata(model, {THRESHOLD_KEY: f"{np.quantile(scores, 1 - WITHHELD_BIRDS):.4g}"})
