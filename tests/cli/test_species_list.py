import pytest

from zwitscher.errors import ZwitscherError
from zwitscher.species import Species
from zwitscher_cli.recordings.species_list import read_species_list

CHOICE = [
    Species("Ardea cinerea", "Gray Heron"),
    Species("Parus major", "Great Tit"),
    Species("Cettia cetti", "Cetti's Warbler"),
    Species("Turdus merula", "Eurasian Blackbird"),
    Species("Corvus monedula", "Eurasian Jackdaw"),
    Species("Corvus corone", "Carrion Crow"),
    Species("Curruca iberiae", "Western Subalpine Warbler"),
    Species("Bell", "Church bell"),
]


def read(tmp_path, content):
    (tmp_path / "list.txt").write_bytes(content.encode() if isinstance(content, str) else content)
    return read_species_list(tmp_path / "list.txt", CHOICE, {"Parus major": "Kohlmeise"})


@pytest.mark.parametrize(
    "text",
    [
        "Parus major_Great Tit\nCettia cetti_Cetti's Warbler",
        "\ufeffParus major\r\n\r\n  cettia  CETTI \r\n",
        "# ours\nkohlmeise\nCetti\u2019s Warbler\n# Turdus merula",
        "Parus major\nCettia cetti".encode("utf-16"),
        "Parus major\nCetti\u2019s Warbler".encode("cp1252"),
        "Parus_major\rCettia_cetti",
        'Birds of our garden\nName;Count\n"Parus major";3\n;\nCetti\'s Warbler (Cettia cetti);1',
        "Parus major major\nCettia cetti Temminck, 1820",
        "1. Great Tit\n2. Cetti's Warbler",
    ],
)
def test_a_list_as_people_save_it(tmp_path, text):
    assert read(tmp_path, text) == {"Parus major", "Cettia cetti"}


def test_british_spelling(tmp_path):
    assert read(tmp_path, "Grey Heron") == {"Ardea cinerea"}


def test_synonyms(tmp_path):
    assert read(tmp_path, "Coloeus monedula\nBlackbird") == {"Corvus monedula", "Turdus merula"}


def test_a_models_own_label(tmp_path):
    assert read(tmp_path, "church bell") == {"Bell"}


@pytest.mark.parametrize("other", ["Corvus corone cornix", "Eastern Subalpine Warbler"])
def test_a_species_that_the_model_lacks_is_not_taken_for_one_like_it(tmp_path, other):
    assert read(tmp_path, f"Parus major\n{other}") == {"Parus major"}


def test_what_is_left_out_is_named(tmp_path, capsys):
    assert read(tmp_path, "Parus major\nRaphus cucullatus") == {"Parus major"}
    assert "line 2: left out 'Raphus cucullatus'" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("Parus major\nTurdus merulla", "line 2: .* Did you mean Turdus merula"),
        ("\n", "names no species"),
        (b"PK\x03\x04\x14\0\0\0\x08", "not text"),
        ("Parus major\n" * 200_000, "larger than"),
    ],
    ids=["misspelt", "empty", "workbook", "large"],
)
def test_a_bad_list_is_refused_with_its_cause(tmp_path, content, cause):
    with pytest.raises(ZwitscherError, match=cause):
        read(tmp_path, content)


def test_all_misspelt_names_come_in_one_go(tmp_path):
    with pytest.raises(ZwitscherError, match=r"line 1: .*Parus major.*\n.*line 3: .*Turdus merula"):
        read(tmp_path, "Parus majorr\nCettia cetti\nTurdus merulla")
