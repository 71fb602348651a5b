"""From folders of birds and of voices to the network that finds speech, and its papers."""

import math
import zlib
from collections.abc import Sequence
from functools import partial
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
from zwitscher_lab.voice.lessons import LESSONS, Lesson
from zwitscher_lab.voice.mistakes import find_mistakes
from zwitscher_lab.voice.network import FRAMES_PER_VERDICT, VoiceFinder, VoiceNetwork, clip_logits
from zwitscher_lab.voice.scenes import Stage
from zwitscher_lab.voice.sounds import VOICES, Shelves, Sound, has_people, load, read_voices

DEFAULT_STEPS = 13_000  # of the first lesson
WEIGHT_DECAY = 0.06
# Now and then somebody talks behind a bird. Such a scene must not teach that voices are birds.
UNMARKED_SPEECH = 0.01
# Of the validation clips, which sets the threshold. The whole check may withhold 3%.
WITHHELD_BIRDS = 0.025
EXPORT_CHECKS = 8


def train_voice(
    data: Path, voices: Path, output: Path, steps: int = DEFAULT_STEPS, seed: int = 0
) -> None:
    """Write voice.onnx, MODEL_CARD.md and CREDITS.csv to the folder `output`.

    An interrupted run goes on from the checkpoints in that folder, with other scenes than an
    unbroken run would have met.
    """
    recordings = read_recordings(data, voices)
    training = _part(recordings, Split.TRAIN, needs=("species", "noise", VOICES))
    validation = _part(recordings, Split.VALIDATION, needs=("species",))
    make_folder(output)
    names = "\n".join(recording.path.name for recording in training)
    name = f"voice {zlib.crc32(names.encode())}"
    runs = [
        Run(name, math.ceil(each.steps * steps), seed + number, each.learning_rate, WEIGHT_DECAY)
        for number, each in enumerate(LESSONS)
    ]
    for lesson, run in zip(LESSONS, runs, strict=True):
        check_resumable(output / f"{lesson.name}.pt", run)

    with Progress() as progress:
        sounds = load(progress.track(training + validation, description="Reading"))
        network = _trained(sounds[: len(training)], runs, output, progress)

    clips = _bird_clips(sounds[len(training) :])
    model = output / "voice.onnx"
    examples = torch.from_numpy(np.stack([padded(c, PIECE_SAMPLES) for c in clips[:EXPORT_CHECKS]]))
    export_onnx(VoiceFinder(network), examples, model, input_name="samples", output_name="speech")
    _set_threshold(model, clips)
    write_card(model, runs, training + validation)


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
    sounds: Sequence[Sound], runs: Sequence[Run], output: Path, progress: Progress
) -> VoiceNetwork:
    torch.manual_seed(runs[0].seed)
    shelves, network = Shelves(sounds), VoiceNetwork()
    network.to(memory_format=torch.channels_last)
    for lesson, run in zip(LESSONS, runs, strict=True):
        torch.manual_seed(run.seed)
        mistakes = find_mistakes(network, sounds, lesson.mistakes) if lesson.mistakes else None
        next_loss = partial(_loss, network, Stage(shelves, lesson, mistakes), lesson)
        fit(network, next_loss, run, output / f"{lesson.name}.pt", progress)
    return network


def _loss(network: nn.Module, stage: Stage, lesson: Lesson) -> Tensor:
    """The station uses only the scene's verdict. Moments and cells give far more to learn from."""
    scenes = stage.draw()
    with fast_precision():
        logits, share_logits = network(scenes.mel)
    heard = functional.max_pool1d(scenes.heard.float(), FRAMES_PER_VERDICT, ceil_mode=True) > 0
    near_speech = functional.max_pool1d(scenes.spoken.float(), 21, FRAMES_PER_VERDICT, 10) > 0
    by_moment = _surprise(logits, heard) * (heard | ~near_speech)
    by_scene = _surprise(clip_logits(logits), scenes.spoken.any(dim=1))
    shares = functional.avg_pool1d(scenes.voice_share, FRAMES_PER_VERDICT, ceil_mode=True)
    by_cell = functional.binary_cross_entropy_with_logits(share_logits, shares)
    return lesson.verdict_weight * by_scene.mean() + by_moment.mean() + 3 * by_cell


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
