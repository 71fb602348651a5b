"""Reading labelled folders, splitting them, and scoring a classifier."""

import shutil
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from zwitscher.errors import ZwitscherError
from zwitscher.taxonomy import birds
from zwitscher_lab.evaluation import Predictions
from zwitscher_lab.labelled import Example, read_examples
from zwitscher_lab.papers import write_card
from zwitscher_lab.splits import Splits, split

WAV = {".wav"}
SPECIES = birds()[:4]


@pytest.fixture
def folder(songs, tmp_path):
    return shutil.copytree(songs, tmp_path / "songs")


def example(number, species, group, licence="CC BY 4.0", credit=""):
    return Example(Path(f"{number}.wav"), SPECIES[species], f"person {group}", licence, credit)


def test_folders_may_have_any_name_of_a_species_and_need_no_manifest(folder):
    (folder / "species" / "manifest.csv").unlink()
    examples = read_examples([folder / "species"], WAV)
    assert {each.species.common_name for each in examples} == {
        "Common Cuckoo",
        "Great Tit",
        "Common Chiffchaff",
    }
    assert len({each.group for each in examples}) == 18


@pytest.mark.parametrize(
    "saved",
    [
        lambda text: "\ufeff" + text.replace("\n", "\r\n"),
        lambda text: text.replace(",", ";"),
        lambda text: text.replace(",", "\t"),
        lambda text: text.replace("file,credit,licence", "File, Credit, License"),
        lambda text: "My recordings,,,\n\n" + text.replace("\n", "\n,,,\n"),
        lambda text: text.replace("/", "\\"),
    ],
)
def test_a_manifest_as_people_save_it_gives_the_same(folder, saved):
    clean, manifest = read_examples([folder], WAV), folder / "species" / "manifest.csv"
    manifest.write_bytes(saved(manifest.read_text()).encode())
    assert read_examples([folder], WAV) == clean
    assert {each.licence for each in clean if each.species} == {"CC BY-NC 4.0"}


def test_a_bad_file_may_simply_be_deleted(folder):
    before = read_examples([folder], WAV)
    (folder / "species" / "great tit" / "3.wav").unlink()
    assert len(read_examples([folder], WAV)) == len(before) - 1


def test_a_manifest_above_the_species_folder_gives_the_licences_too(folder):
    clean = read_examples([folder], WAV)
    header, *rows = (folder / "species" / "manifest.csv").read_text().splitlines()
    (folder / "species" / "manifest.csv").unlink()
    (folder / "manifest.csv").write_text("\nspecies/".join([header, *rows]))
    assert read_examples([folder], WAV) == clean


def test_what_systems_leave_in_folders_is_no_example(folder):
    clean, tit = read_examples([folder], WAV), folder / "species" / "great tit"
    for litter in (tit / ".thumbnails", tit / "@eaDir", folder / "species" / "__MACOSX"):
        litter.mkdir()
        shutil.copy(tit / "0.wav", litter)
    assert read_examples([folder], WAV) == clean


def test_all_faults_are_named_in_one_go(folder):
    (folder / "species" / "Turdus merula").mkdir()
    (folder / "species" / "Erithacus rubeccula").mkdir()
    (folder / "species" / "great tit" / "3.wav").rename(folder / "species/great tit/30.wav")
    with (folder / "species" / "manifest.csv").open("a") as manifest:
        manifest.write("Pica picca")
    with pytest.raises(ZwitscherError) as raised:
        read_examples([folder, folder / "absent"], WAV)
    for fault in (
        "Turdus merula holds no file",
        "Did you mean Erithacus rubecula?",
        "3.wav, which is not there",
        "line 19: 'Pica picca' is unknown. Did you mean Pica pica?",
        "absent is not a folder",
    ):
        assert fault in str(raised.value)


@given(st.lists(st.tuples(st.integers(0, 3), st.integers(0, 30), st.booleans()), max_size=60))
def test_no_split_or_fold_leaks_or_learns_what_forbids_derivatives(extra):
    rows = [(species, 100 + group, False) for species in range(4) for group in range(8)] + extra
    examples = [
        example(number, species, group, "CC BY-NC-ND 4.0" if forbids else "CC BY 4.0")
        for number, (species, group, forbids) in enumerate(rows)
    ]
    whole = split(examples)
    for splits in (whole, *whole.folds(3)):
        groups = [
            {e.group for e in part} for part in (splits.train, splits.validation, splits.test)
        ]
        assert all(groups)
        assert sum(map(len, groups)) == len(set.union(*groups))
        assert {each.species for each in splits.train} == set(SPECIES)
        assert not [each for each in splits.train + splits.validation if "ND" in each.licence]


def test_too_little_or_only_forbidden_data_is_explained():
    with pytest.raises(ZwitscherError, match="at least three"):
        split([example(0, 0, 0), example(1, 1, 1)])
    examples = [example(n, n % 2, n, "CC BY-ND 4.0" if n % 2 else "CC0") for n in range(20)]
    with pytest.raises(ZwitscherError, match=f"{SPECIES[1].scientific_name} forbid derivatives"):
        split(examples)
    assert len(split(examples, all_licences=True).species) == 2


def test_the_card_takes_the_strictest_licence_and_credits_stay_text(tmp_path):
    used = [example(0, 0, 0, "CC BY-SA 4.0", "=1+1"), example(1, 1, 1, "CC0 1.0", "Anon")]
    write_card(tmp_path / "a.onnx", Splits([], used, [], []), "", {}, {"Teacher": "CC BY-NC 4.0"})
    assert "under CC BY-NC-SA 4.0" in (tmp_path / "MODEL_CARD.md").read_text()
    assert "unconfirmed" not in (tmp_path / "MODEL_CARD.md").read_text()
    unclear = Splits([], [*used, example(2, 0, 2, "All rights reserved")], [], [])
    write_card(tmp_path / "a.onnx", unclear, "", {}, {})
    assert "unconfirmed" in (tmp_path / "MODEL_CARD.md").read_text()
    assert "\n'=1+1,CC BY-SA 4.0" in (tmp_path / "CREDITS.csv").read_text()


def test_the_metrics_of_a_case_worked_by_hand():
    scores = np.array([[0.9, 0.1, 0], [0.8, 0.2, 0], [0.3, 0.7, 0], [0.4, 0.6, 0], [0.85, 0, 0]])
    assert Predictions(scores, np.array([0, 0, 0, 1, -1])).metrics() == pytest.approx(
        {
            "top-1": 3 / 4,
            "top-5": 1,
            "balanced accuracy": (2 / 3 + 1) / 2,
            "cmAP": ((1 + 2 / 3 + 3 / 5) / 3 + 1 / 2) / 2,
            "macro ROC-AUC": (3 / 6 + 3 / 4) / 2,
        }
    )
