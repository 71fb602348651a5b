"""Every recipe trains, exports, and is run by the station's own classifier."""

import shutil
from dataclasses import replace
from random import Random

import librosa
import numpy as np
import pytest
import torch
from mlflow import MlflowClient
from typer.testing import CliRunner

from tests.support import zwitscher
from tests.support.sound import hiss, song, song_file
from zwitscher.chances import chance_of
from zwitscher.errors import ZwitscherError
from zwitscher.models.description import read_description
from zwitscher_audio_classifier.classifier import Classifier
from zwitscher_cli.station import garden
from zwitscher_cli.train import app
from zwitscher_lab.labelled import read_examples
from zwitscher_lab.sound import mining, remix_pool
from zwitscher_lab.sound.calibration import Calibration, is_recorded
from zwitscher_lab.sound.lessons import Lessons, without_duplicates
from zwitscher_lab.sound.model import Member, SoundModel
from zwitscher_lab.sound.networks import LEVELS, Network
from zwitscher_lab.sound.orthogonal import orthogonal_gradients
from zwitscher_lab.sound.passt import Passt
from zwitscher_lab.sound.recipes import RECIPES
from zwitscher_lab.sound.remix import Remix
from zwitscher_lab.sound.store import Store
from zwitscher_lab.sound.syllables import Parts
from zwitscher_lab.sound.teaching import class_columns
from zwitscher_lab.splits import Splits

SMALL_BACKBONES = {
    "mobilenetv3-small": [],
    "efficientnet-b0": ["--backbone", "test_efficientnet", "--teacher", "birdnet"],
    "efficientnet-b3": ["--backbone", "test_efficientnet"],
    "birdclef-2024": [
        *("--backbone", "test_efficientnet", "--backbone", "test_resnet"),
        *("--members", 2, "--join", "mean-of-mins"),
    ],
    "dual-branch": ["--backbone", "test_resnet+test_convnext", "--folds", 2],
}

pytestmark = pytest.mark.usefixtures("birdnet")


def train(folder, output, *options):
    arguments = ["sound", folder, "--output", output, "--pretrained", "none", *options]
    result = CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False)
    return result.stdout.splitlines()[-1].partition("ZWITSCHER_SOUND_MODEL=")[2]


def lessons_for(folder, tmp_path, teacher, recipe="birdclef-2024", **choices):
    recipe = replace(RECIPES[recipe], **choices)
    examples = read_examples([folder], {".wav"})
    species = sorted({each.species for each in examples if each.species})
    return Lessons(Splits(species, examples, [], []), recipe, Store(tmp_path, recipe), teacher)


@pytest.fixture
def few_remixes(monkeypatch):
    monkeypatch.setattr(remix_pool, "TRIES", (4,))
    monkeypatch.setattr(mining, "MOST_EXTRA_TRIES", 2)


@pytest.mark.usefixtures("few_remixes")
def test_a_distilled_model_learns_and_has_its_papers(songs, tmp_path):
    out = tmp_path / "out"
    description = train(songs, out, "--steps", 60, "--batch", 12, "--int8", "--name", "mine")
    sound = song_file(tmp_path / "new.wav", garden.chiffchaff, seconds=3)
    rows = zwitscher("analyze", sound, "--model", description, "--min-confidence", 0.01).stdout
    assert "Phylloscopus collybita" in rows.splitlines()[1]
    assert "| Test, int8 |" in (out / "report.md").read_text()
    assert "CC BY-NC-SA 4.0" in (out / "MODEL_CARD.md").read_text()
    assert "Recordist" in (out / "CREDITS.csv").read_text()
    assert {"confusion.png", "calibration.png"} <= {path.name for path in out.iterdir()}
    (run,) = MlflowClient(f"sqlite:///{out}/mlflow.db").search_runs(["1"])
    assert (run.data.metrics["top-1"], run.data.params["batch"]) == (1, "12")


@pytest.mark.parametrize("recipe", SMALL_BACKBONES)
def test_each_papers_recipe_gives_a_model_for_the_station(songs, tmp_path, recipe):
    options = "--recipe", recipe, "--steps", 2, "--batch", 2, *SMALL_BACKBONES[recipe]
    path = tmp_path / train(songs, tmp_path, *options)
    classifier = Classifier(read_description(path))
    tit, noise = (classifier.scores(each) for each in (song(garden.great_tit, 3), hiss(3)))
    assert classifier.description.seconds == RECIPES[recipe].seconds_in_use
    assert len(classifier.species) == len(tit) == 3
    assert not np.array_equal(tit, noise)


def test_a_corrupt_file_is_named_before_the_teacher_is_asked(songs, tmp_path):
    folder = shutil.copytree(songs, tmp_path / "songs")
    (folder / "species" / "great tit" / "2.wav").write_text("Hello")
    with pytest.raises(ZwitscherError, match=r"great tit/2\.wav: it is not a sound file"):
        train(folder, tmp_path / "out")
    assert not list((tmp_path / "out").glob("*.*"))


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--recipe", "gardn"], "Did you mean"),
        (["--backbone", "nonesuch"], "no backbone 'nonesuch'"),
        (["--name", "../x"], "--name may hold"),
        (["--backbone", "passt-tiny", "--weights", "absent.pt"], "pretrained weights of passt"),
    ],
)
def test_a_wrong_choice_is_explained(songs, tmp_path, options, message):
    with pytest.raises(ZwitscherError, match=message):
        train(songs, tmp_path, *options)


def test_stored_features_are_those_that_the_exported_model_computes(songs, tmp_path):
    recipe, path = RECIPES["garden"], songs / "species" / "great tit" / "0.wav"
    store, frames = Store(tmp_path, recipe), recipe.mel.spectrogram_frames(3)
    in_model = recipe.mel.spectrogram()(torch.from_numpy(store.sound(path)[None, :144_000]))
    stored = store.power(path, np.arange(frames))[None]
    for levels in LEVELS.values():
        torch.testing.assert_close(levels(stored), levels(in_model), atol=0.02, rtol=0)


def test_mfccs_and_their_deltas_match_librosa():
    recipe = replace(RECIPES["dual-branch"], pretrained=(False, False))
    levels = torch.randn(1, 1, 128, 60, generator=torch.Generator().manual_seed(0))
    ours = Network(recipe, "test_resnet+test_convnext", 2).backbone.cepstra(levels)[0, 0]
    parts = [librosa.feature.mfcc(S=levels[0, 0].numpy(), n_mfcc=13)]
    for _ in range(2):
        parts.append(librosa.feature.delta(parts[-1], mode="nearest"))
    np.testing.assert_allclose(ours, np.vstack(parts), atol=1e-4)


def test_the_teacher_filters_and_secondary_labels_share_the_target(songs, tmp_path, classifier):
    folder = shutil.copytree(songs, tmp_path / "songs")
    pair = garden.outdoors([(0.1, garden.cuckoo), (15.1, garden.great_tit)], 30)
    for number in (0, 1):  # only the first notes the tit
        garden.write_wav(folder / "species" / "Cuculus_canorus" / f"{number}.wav", pair)
    lessons = lessons_for(folder, tmp_path, classifier, seconds=3, quiet_share=1)
    noted, unnoted = (
        e
        for e in lessons.recordings
        if e.example.path.parent.name[0] == "C" and e.example.path.stem < "2"
    )
    assert unnoted.starts.max() < RECIPES["birdclef-2024"].mel.frames(7) < noted.starts.max()
    assert unnoted.targets[0] == pytest.approx([1, 0, 0], abs=0.05)
    assert noted.targets[0] == pytest.approx([0.5, 0.5, 0], abs=0.05)
    (soundscape,) = (each for each in lessons.recordings if each.example.unlabelled)
    assert soundscape.targets.argmax(axis=1)[[0, -2]].tolist() == [1, 0]


def test_loud_recordings_and_duplicates_are_dropped(songs, tmp_path):
    lessons = lessons_for(songs, tmp_path, None, quiet_share=0.8)
    stems = {each.example.path.stem for each in lessons.recordings if each.example.species}
    assert stems == set("12345")
    folder = shutil.copytree(songs, tmp_path / "songs")
    shutil.copy(folder / "species" / "great tit" / "1.wav", folder / "noise" / "copy.wav")
    examples = read_examples([folder], {".wav"})
    assert (
        len(without_duplicates(examples, Store(tmp_path, RECIPES["garden"]))) == len(examples) - 1
    )


@pytest.mark.parametrize("join", ["min", "mean", "mean-of-mins"])
def test_an_ensemble_joins_its_members(join):
    recipe = replace(RECIPES["birdclef-2024"], join=join, pretrained=(False, False))
    members = [Member(Network(recipe, "test_resnet", 5), recipe) for _ in range(4)]
    waveform = torch.randn(1, 15 * 32_000)
    with torch.no_grad():
        alone = [SoundModel([[each]], recipe).eval()(waveform) for each in members]
        together = SoundModel([members[:2], members[2:]], recipe).eval()(waveform)
    mins = alone[0].minimum(alone[1]), alone[2].minimum(alone[3])
    expected = {"min": torch.minimum(*mins), "mean": sum(alone) / 4, "mean-of-mins": sum(mins) / 2}
    torch.testing.assert_close(together, expected[join])


def test_passts_first_phase_leaves_its_published_weights_alone(songs, tmp_path):
    published = Passt(width=128, depth=4).state_dict()
    torch.save(published, tmp_path / "passt.pt")
    options = "--recipe", "passt", "--backbone", "passt-tiny", "--weights", tmp_path / "passt.pt"
    description = train(songs, tmp_path, *options, "--steps", 2, "--batch", 1)
    assert len(Classifier(read_description(tmp_path / description)).scores(hiss(3))) == 3
    first, second = (torch.load(tmp_path / f"checkpoint-1-{n}.pt")["model"] for n in (1, 2))
    weight = "blocks.0.attn.qkv.weight"
    assert torch.equal(first[f"backbone.{weight}"], published[weight])
    assert not torch.equal(second[f"backbone.{weight}"], published[weight])


def test_a_song_comes_apart_into_its_syllables():
    sound = song(garden.cuckoo, 6)
    parts = Parts.of(sound)
    assert len(parts.syllables) == 10
    np.testing.assert_allclose(parts.voice + parts.noise, sound, atol=1e-6)
    assert parts.noise.std() < parts.voice.std() / 5


def test_a_faster_remix_is_higher():
    parts = Parts.of(song(garden.cuckoo, 6))
    plain, fast = (Remix(0, speed=speed).play(parts, Random(0)) for speed in (1, 1.25))
    peak, fast_peak = (np.abs(np.fft.rfft(each)).argmax() for each in (plain, fast))
    assert fast_peak / peak == pytest.approx(1.25, abs=0.02)


@pytest.mark.parametrize("sound", [np.zeros(9, "f4"), hiss(0.1), song(garden.chiffchaff, 4)])
def test_anything_can_be_remixed(sound):
    parts, random = Parts.of(sound), Random(0)
    for _ in range(20):
        window = Remix.draw(parts, random).varied(parts, random).play(parts, random)
        assert (len(window), bool(window.abs().max() <= 1)) == (144_000, True)


@pytest.mark.usefixtures("few_remixes")
def test_remixes_are_made_once_and_fill_longer_windows(songs, tmp_path, classifier, monkeypatch):
    first = lessons_for(songs, tmp_path, classifier, "garden")
    monkeypatch.setattr(classifier, "scores", None)
    longer = lessons_for(songs, tmp_path, classifier, "garden", seconds=5)
    for lessons, frames in ((first, 287), (longer, 479)):
        mel, targets = lessons.draw(10)
        assert (mel.shape, targets.shape) == ((10, 96, frames), (10, 3 + lessons.outputs))


def test_the_search_finds_a_bird_in_a_corner_of_a_recording(tmp_path, classifier):
    sound = garden.outdoors([(0.1, garden.chiffchaff), (27.1, garden.cuckoo)], 30)
    path, store = garden.write_wav(tmp_path / "a.wav", sound), Store(tmp_path, RECIPES["garden"])
    cuckoo = [each for each in classifier.species if each.common_name == "Common Cuckoo"]
    columns = class_columns(classifier, cuckoo)
    _, logits = mining.mined(path, store, classifier, [*columns, -1], tries=20)
    assert (chance_of(logits[:, columns]) >= mining.HIT).sum() >= 3


def test_orthogonal_gradients_are_even_and_leave_nothing_behind():
    torch.manual_seed(0)
    layer, lopsided = torch.nn.Conv2d(4, 4, 1), torch.tensor([1, 0.3, 0.1, 0.03])[:, None, None]
    with orthogonal_gradients(layer):
        (layer(torch.eye(4)[:, None] * lopsided) * torch.eye(4)[:, None]).sum().backward()
        assert "momentum" in layer.state_dict()
    strengths = torch.linalg.svdvals(layer.weight.grad.flatten(1))
    assert strengths.max() < 2 * strengths.min()
    assert set(layer.state_dict()) == {"weight", "bias"}


def test_calibration_gives_the_share_of_right_records_that_is_asked_for():
    random = np.random.default_rng(0)
    right = random.random((1500, 2)) < 0.3
    logits = (3.0 * right[:, None] + random.normal(size=(1500, 3, 2)) * 2).astype("f4")

    def records(least_precision, unsure):
        fitted = Calibration.fit(list(logits), right, unsure, least_precision)
        scores = chance_of(logits * fitted.slope + fitted.shift)
        return right[np.array([list(map(is_recorded, each.T)) for each in scores])]

    bold, careful = (records(share, np.zeros_like(right)) for share in (0, 0.92))
    assert bold.mean() < 0.88 < careful.mean() < 0.96
    heard_by_teacher = logits.max(axis=1) > 4
    assert len(records(0.92, heard_by_teacher)) > len(careful)
