from dataclasses import replace

import pytest

from zwitscher.species import RangeTable


def found(owner, text, **others):
    return owner.get("/api/v1/names", params={"q": text, **others}).json()


@pytest.mark.parametrize("text", ["great tit", "PARUS  MAJ", "kohlméis"])
def test_a_species_is_found_by_any_of_its_names(owner, text):
    assert found(owner, text)[0] == {
        "scientific_name": "Parus major",
        "common_name": "Kohlmeise",
        "english_name": "Great Tit",
        "local": None,
        "own": False,
    }


def test_local_species_come_first(owner, context):
    weeks = {each["scientific_name"]: 0 for each in found(owner, "poecile", limit=100)}
    table = RangeTable(weeks=weeks | {"Poecile montanus": 1})
    owner.app.state.context = replace(context, local_species=lambda: table)
    first, second = found(owner, "poecile", limit=2)
    assert (first["english_name"], first["local"], second["local"]) == ("Willow Tit", True, False)


def test_the_owners_classes_are_found(owner, context):
    context.save_settings({"species": {"Corvus corax": {"rename": "Squeaky gate"}}})
    assert [(each["common_name"], each["own"]) for each in found(owner, "squeaky")] == [
        ("Squeaky gate", True)
    ]
