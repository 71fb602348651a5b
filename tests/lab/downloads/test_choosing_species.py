"""Which species are fetched."""

import pytest
from typer.testing import CliRunner

from zwitscher_cli.download import app


@pytest.mark.parametrize(
    ("species", "options", "complaint"),
    [
        (["Blackbird", "Parus majr"], [], "'Parus majr' is unknown. Did you mean Parus major"),
        (["Blackbird"], ["--species", 3], "does not go with"),
        (["Blackbird"], ["--key", " "], "XENO_CANTO_KEY"),
        (["Blackbird"], ["--server", "nowhere"], "--server"),
    ],
)
def test_bad_input_is_named_first(archive, download, output, species, options, complaint):
    assert complaint in download("recordings", *options, species=species, fails=True)
    assert not archive.requests
    assert not output.exists()


def test_a_list_may_name_birds_that_birdnet_lacks(archive, download):
    said = download("photos", "--dry-run", species=["Aptenodytes forsteri"])
    assert said == "Aptenodytes forsteri_Emperor Penguin\n"
    assert not archive.requests


@pytest.mark.usefixtures("birdnet")
def test_a_place_gives_its_likeliest_birds(archive):
    def listed(*options):
        common = ["photos", "--server", archive.url, "--dry-run"]
        result = CliRunner().invoke(app, [*common, *options], catch_exceptions=False)
        return [line.partition("_")[2] for line in result.stdout.splitlines()]

    germany = listed()
    assert len(set(germany)) == 256
    assert {"Eurasian Blackbird", "Common Swift", "Brambling", "Tawny Owl"} <= set(germany)
    ohio = listed("--lat", "40", "--lon", "-83", "--species", "10")
    assert len(ohio) == 10
    assert "Northern Cardinal" in set(ohio) - set(germany)
