import shutil

import pytest
from playwright.sync_api import sync_playwright

from tests.support import zwitscher
from tests.support.browser import MARKUP, PHONE, expect_usable
from tests.support.sound import write_sound
from tests.syllables.songs import MOTIF, accuracy, read_rows, scene, score, sing
from zwitscher.errors import ZwitscherError
from zwitscher_cli.syllables.study import study

DAWN = "20250412_053000"


def record(path, kinds=MOTIF * 4, seed=0):
    samples, truth = sing(kinds, seed)
    path.parent.mkdir(exist_ok=True)
    write_sound(path, [samples])
    return truth


def run(paths, output, *names):
    study(paths, output, names, None)


def labels(path):
    return [label for _, _, label in read_rows(path)]


@pytest.fixture
def out(tmp_path):
    """The results of one recording."""
    record(tmp_path / "card" / f"{DAWN}.wav")
    run([tmp_path / "card"], tmp_path / "out")
    return tmp_path / "out"


def test_the_command_writes_every_table(tmp_path):
    truth = [record(tmp_path / "in" / f"{n}_{DAWN}.wav", seed=n) for n in range(2)]
    done = zwitscher("syllables", tmp_path / "in", "--output", tmp_path / "out")
    assert done.stdout.startswith("40 syllables of 5 types in 2 recordings.")
    f1, pairs = score([read_rows(each) for each in sorted(tmp_path.glob("out/*.csv"))], truth)
    assert (f1, accuracy(pairs)) == (1, 1)
    tables = {each.stem: each.read_text().splitlines() for each in tmp_path.glob("out/tables/*")}
    assert tables["hours"][1].split(",")[::2][:2] == ["05:00", "40"]
    assert tables["weeks"][1].startswith("2025-W15,")
    assert len(tables["types"]) == len(tables["transitions"]) == 6
    assert " > ".join(kind for kind, _ in pairs[:5]) in tables["motifs"][1]
    raven = (tmp_path / f"out/raven/0_{DAWN}.selections.txt").read_text().splitlines()
    onset, offset, low, high, label = raven[5].split("\t")[3:]
    assert 6000 < int(low) < 6650 < int(high) < 7300
    audacity = (tmp_path / f"out/audacity/0_{DAWN}.txt").read_text().splitlines()
    assert audacity[8:10] == [f"{onset}\t{offset}\t{label}", f"\\\t{low}\t{high}"]


def test_more_recordings_join_the_same_types_and_none_counts_twice(out, tmp_path, capsys):
    before = labels(out / f"{DAWN}.csv")
    (tmp_path / "card").rename(tmp_path / "archive")
    record(tmp_path / "archive/later.wav", ["whistle", "pip"] * 6, seed=1)
    run([tmp_path / "archive", tmp_path / "archive/../archive"], out, f"{before[4]}=pip")
    assert "32 syllables of 6 types in 2 recordings" in capsys.readouterr().out
    assert labels(out / f"{DAWN}.csv") == [*before[:4], "pip"] * 4
    assert labels(out / "later.csv") == ["F", "pip"] * 6


def test_a_changed_recording_replaces_its_results(out, tmp_path):
    record(tmp_path / "card" / f"{DAWN}.wav", ["up"] * 3)
    run([tmp_path / "card"], out)
    assert [len(read_rows(each)) for each in out.glob("*.csv")] == [3]


def test_names_come_from_a_spreadsheet_and_its_notes_stay(out):
    sheet = "My names\r\nType;Name;Note\r\na;Schnörkel;loud\r\nB;=1+1;\r\n"
    (out / "tables/names.csv").write_bytes(sheet.encode("cp1252"))
    for _ in range(2):
        run([], out)
        assert set(labels(out / f"{DAWN}.csv")) == {"Schnörkel", "'=1+1", "C", "D", "E"}
    assert "A,Schnörkel,loud" in (out / "tables/names.csv").read_text()


@pytest.mark.parametrize(
    ("sheet", "option", "complaint"),
    [
        ("type,name\nZ,x", "A=x", "line 2: There is no type 'Z'"),
        ("type,name\nA,x\nA,y", "A=x", "line 3: type A has another name"),
        ("type\nA", "A=x", "no column name"),
        ("type,name", "trill", "TYPE=NAME"),
        ("type,name", "A=" + "x" * 99, "at most 60"),
    ],
)
def test_a_wrong_name_is_refused_and_the_table_stays(out, sheet, option, complaint):
    (out / "tables/names.csv").write_text(sheet)
    with pytest.raises(ZwitscherError, match=complaint):
        run([], out, option)
    assert (out / "tables/names.csv").read_text() == sheet


def test_files_of_one_stem_get_a_table_each(tmp_path):
    for count, name in enumerate(["a/song.wav", "b/Song.wav", "c/b_Song.wav", "c/types.wav"], 1):
        record(tmp_path / name, ["up"] * count)
    run([tmp_path], tmp_path / "out")
    counts = {each.stem: len(read_rows(each)) for each in tmp_path.glob("out/*.csv")}
    assert counts == {"song": 1, "b_Song_2": 2, "b_Song": 3, "types": 4}


def test_the_users_own_and_edited_files_stay(out, tmp_path, capsys):
    own = tmp_path / "card" / f"{DAWN}.csv"
    own.write_text("mine")
    with pytest.raises(ZwitscherError, match="would overwrite"):
        run([own.parent], own.parent)
    edited = shutil.copy(own, out)
    run([], out, "A=trill")
    assert own.read_text() == (out / own.name).read_text() == "mine"
    assert f"{edited} has been edited" in capsys.readouterr().err


def test_silence_one_syllable_and_no_audio_get_plain_answers(tmp_path, capsys):
    with pytest.raises(ZwitscherError, match="no sound files"):
        run([tmp_path], tmp_path / "none")
    write_sound(tmp_path / "silence.wav", [scene(2, [], noise=0)])
    run([tmp_path], tmp_path / "out")
    assert capsys.readouterr().out == "No syllables in 1 recording.\n"
    assert read_rows(tmp_path / "out/silence.csv") == []
    record(tmp_path / "one.wav", ["arch"])
    run([tmp_path], tmp_path / "out")
    assert labels(tmp_path / "out/one.csv") == ["A"]


def test_damaged_files_are_named_and_the_rest_is_done(tmp_path, capsys):
    record(tmp_path / "cut.wav")
    (tmp_path / "cut.wav").write_bytes((tmp_path / "cut.wav").read_bytes()[:130_000])
    (tmp_path / "text.wav").write_text("no sound")
    for _ in range(2):
        with pytest.raises(ZwitscherError, match="2 of 2 files"):
            run([tmp_path], tmp_path / "out")
        assert "cut.wav: it is cut short" in capsys.readouterr().err
    assert [len(read_rows(each)) > 5 for each in tmp_path.glob("out/*.csv")] == [True]


def test_a_damaged_repertoire_is_refused(out):
    (out / "repertoire.json.gz").write_bytes((out / "repertoire.json.gz").read_bytes()[:999])
    with pytest.raises(ZwitscherError, match="is damaged"):
        run([], out)


def test_the_report_plays_its_examples_without_the_recordings(out, tmp_path, program):
    shutil.rmtree(tmp_path / "card")
    run([], out, f"A={MARKUP}")
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=program("chromium"))
        page = browser.new_page(viewport=PHONE)
        page.goto((out / "report.html").as_uri())
        expect_usable(page)
        assert page.locator("#type-A h3").inner_text() == f"A {MARKUP}"
        assert page.evaluate("[...document.images].filter(each => each.naturalWidth).length") == 15
        page.get_by_role("button").first.click()
        page.wait_for_function("player.duration > 0.03")
