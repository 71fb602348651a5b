import csv
import math
import shutil
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.support import zwitscher
from tests.support.sound import hiss, song_file, write_sound
from zwitscher.species import Species
from zwitscher_cli.annotations import AnnotatedFile, Call
from zwitscher_cli.evaluate import peers
from zwitscher_cli.evaluate.peers import Opinion, Scored
from zwitscher_cli.evaluate.scoring import Claim, Tally, judge, stretches_of, sweep, tally
from zwitscher_cli.recordings.scan import Window
from zwitscher_cli.station import garden

HUMAN = Opinion([], human=0.06)


def tit(score):
    return Opinion([Scored("tit", score, 0)])


def recorded(rule, *opinions, last_seconds=3):
    """The numbers of the windows that make a record."""
    windows = [Window(3 * n, 3 * n + 3, each) for n, each in enumerate(opinions)]
    windows[-1] = Window(windows[-1].start, windows[-1].start + last_seconds, opinions[-1])
    return [claim.start // 3 for claim in rule(windows, lambda name: True) if claim.confirmed]


def test_the_thresholds():
    scores = [tit(score) for score in (0.24, 0.26, 0.75, 0.76, 0.81)]
    assert recorded(peers.analyzer, *scores) == [1, 2, 3, 4]
    assert recorded(peers.pi, *scores) == [3, 4]
    assert recorded(peers.go, *scores) == [4]
    assert peers.pi_confidence(1 / (1 + math.exp(-1))) == pytest.approx(0.679, abs=0.001)


def test_short_last_chunks():
    assert recorded(peers.analyzer, tit(1), tit(1), last_seconds=0.9) == [0]
    assert recorded(peers.analyzer, tit(1), last_seconds=0.9) == [0]
    assert recorded(peers.pi, tit(1), tit(1), last_seconds=1.4) == [0]
    assert recorded(peers.go, tit(1), tit(1), last_seconds=0.9) == [0, 1]


def test_go_lowers_its_threshold_after_each_sure_detection():
    scores = (0.65, 0.95, 0.65, 0.45, 0.95, 0.45, 0.25, 0.95, 0.25, 0.95, 0.15)
    assert recorded(peers.go, *map(tit, scores)) == [1, 2, 4, 5, 7, 8, 9]


def test_the_privacy_filters():
    silence, faint = Opinion([]), Opinion([], human=0.001)
    assert recorded(peers.pi, tit(1), tit(1), faint, tit(1), tit(1)) == [0, 4]
    assert recorded(peers.go, tit(1), faint) == [0]
    assert recorded(peers.go, tit(1), silence, silence, HUMAN, tit(1)) == [4]
    assert recorded(peers.go, tit(1), silence, silence, silence, HUMAN) == [0]


def verdicts(calls, claims, seconds, complete=True):
    named = tuple(Call(start, end, name and Species(name, name)) for name, start, end in calls)
    return judge(stretches_of(AnnotatedFile(Path("a"), named, complete), seconds, 60), claims)


def record(name, start, end):
    return Claim(name, start, end, 0.9, confirmed=True)


def test_a_long_file_is_counted_in_stretches():
    calls = [("tit", 1, 2), ("tit", 5, 6), ("tit", 130, 130), ("owl", 59, 61), ("owl", 900, 901)]
    claims = [record("tit", -2, 60), record("tit", 183, 186), record("swan", 60, 63)]
    claims.append(Claim("owl", 57, 60, 0.2, confirmed=False))
    assert tally(verdicts(calls, claims, 186)) == Tally(present=4, found=2, right=2, wrong=1)


def test_only_a_complete_file_makes_a_record_wrong_and_only_a_birdless_one_false():
    claims = [record("tit", 0, 3), record("swan", 0, 3)]
    assert tally(verdicts([("tit", 0, math.inf)], claims, 600, complete=False)) == Tally(1, 1)
    assert tally(verdicts([(None, 0, 1)], claims, 5)) == Tally(wrong=2)
    assert tally(verdicts([], claims, 5)) == Tally(wrong=2, false_alarms=2)


SPANS = st.tuples(st.sampled_from("abc"), st.integers(0, 300), st.integers(0, 70)).map(
    lambda each: (each[0], each[1], each[1] + each[2])
)


@given(
    st.lists(SPANS, max_size=8),
    st.lists(st.tuples(SPANS, st.sampled_from([0.1, 0.5, 0.9])), min_size=1, max_size=8),
    st.integers(300, 400),
)
def test_the_curve_is_what_each_threshold_gives_and_the_truth_scores_in_full(calls, heard, seconds):
    def at(threshold):
        claims = [Claim(*span, score, score >= threshold) for span, score in heard]
        return verdicts(calls, claims, seconds)

    assert all(each == tally(at(threshold)) for threshold, each in sweep(at(0.5)).items())
    present = tally(at(0.5)).present
    perfect = verdicts(calls, [record(*call) for call in calls], seconds)
    assert tally(perfect) == Tally(present, present, present)


def table(path):
    return list(csv.DictReader(path.read_text("utf-8").splitlines()))


@pytest.fixture
def archive(tmp_path, cuckoo_file):
    """A cuckoo that is annotated, a tit that is taken for a class of one's own, and hiss."""
    folder = tmp_path / "archive"
    folder.mkdir()
    shutil.copy(cuckoo_file, folder)
    song_file(folder / "tit.wav", garden.great_tit, seconds=6)
    write_sound(folder / "hiss.wav", hiss(6))
    rows = ["file;start;end;species", "cuckoo.wav;0,5;5;Kuckuck", "tit.wav;0;3;=$\\bell$"]
    (folder / "calls.csv").write_text("\n".join(rows))
    return folder


@pytest.mark.usefixtures("birdnet")
def test_tables_and_plots(archive, tmp_path):
    output, place = tmp_path / "out", ("--lat", 52, "--lon", 13, "--language", "de")
    result = zwitscher("evaluate", "--annotations", archive / "calls.csv", "-o", output, *place)
    assert result.returncode == 0, result.stderr
    rules = ["Zwitscher", "BirdNET-Go", "BirdNET-Pi", "BirdNET-Analyzer"]
    assert [line.split()[:5] for line in result.stdout.splitlines()[-4:]] == [
        [rule, "50.0%", "(1", "of", "2)"] for rule in rules
    ]
    assert [row["Rule"] for row in table(output / "summary.csv")] == rules
    assert {row["Common name"] for row in table(output / "missed.csv")} == {"'=$\\bell$"}
    for name in ("thresholds", "calibration", "species"):
        assert (output / f"{name}.png").read_bytes().startswith(b"\x89PNG")

    analysed = zwitscher("analyze", archive, "--observations", *place).stdout.splitlines()
    ours = [row for row in table(output / "species.csv") if row["Rule"] == "Zwitscher"]
    records = {row["Common name"] for row in ours if int(row["Found"]) + int(row["Wrong"])}
    assert records == {row["Common name"] for row in csv.DictReader(analysed)} >= {"Kohlmeise"}


def test_without_birdnet_the_station_is_scored_alone_and_a_bad_file_is_named(
    archive, tmp_path, monkeypatch
):
    monkeypatch.setenv("ZWITSCHER_MODELS", str(tmp_path))
    (archive / "broken.wav").write_bytes(b"no sound")
    (archive / "calls.csv").write_text("file,start,end,species\nhiss.wav,70,71,Cuckoo")
    result = zwitscher("evaluate", "--annotations", archive, "--model", "garden", "-o", tmp_path)
    assert result.stdout.startswith("3 recordings")
    assert result.stdout.splitlines()[-1].startswith("Zwitscher")
    for notice in ("peers are left out", "broken.wav", "begin after their recording ends"):
        assert notice in result.stderr
    assert result.returncode == 1
