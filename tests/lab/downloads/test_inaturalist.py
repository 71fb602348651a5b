"""Which photos are taken from iNaturalist."""

from collections import Counter

from tests.lab.downloads.results import column, manifest


def test_one_fitting_photo_of_each_living_bird(archive, download, output):
    def note(attribute, value):
        return {"controlled_attribute_id": attribute, "controlled_value_id": value}

    blackbird = archive.add_taxon("Turdus merula")
    archive.add_observation(blackbird, [None, "cc-by-nd", "cc-by-nc", "cc-by"])
    archive.add_observation(blackbird, ["cc0"], annotations=[note(22, 23), note(22, 24)])
    archive.add_observation(blackbird, annotations=[note(17, 19)])
    archive.add_observation(blackbird, annotations=[note(22, 23)])
    archive.add_observation(blackbird, quality_grade="needs_id")
    download("photos")
    assert [list(row.values()) for row in manifest(output)] == [
        [
            f"Turdus_merula/iNat{photo}.jpg",
            "Turdus merula",
            licence,
            credit,
            f"https://www.inaturalist.org/observations/{number}",
            f"observer {number}",
        ]
        for number, photo, licence, credit in (
            (2, 20, "CC0 1.0", "user2"),
            (1, 12, "CC BY-NC 4.0", "Owner 1"),
        )
    ]
    assert [each.path for each in archive.asked("photos")] == [
        "/photos/20/large.jpeg",
        "/photos/12/large.jpeg",
    ]


def test_paging_by_id_reaches_other_observers(archive, download, output):
    blackbird = archive.add_taxon("Turdus merula")
    for user in [1, 1, *[2] * 200]:
        archive.add_observation(blackbird, user=user)
    download("photos", "--per-species", 4)
    assert Counter(column(output, "group")) == {"observer 1": 2, "observer 2": 2}
    searches = [each.query for each in archive.asked("observations")]
    assert [query["id_below"] for query in searches if "id_below" in query] == ["3"]
    assert not any("page" in query for query in searches)


def test_all_seasons_are_taken_from(archive, download, output):
    blackbird = archive.add_taxon("Turdus merula")
    for month in (4, 7, 10, 1, 1, 1, 1):
        archive.add_observation(blackbird, month=month)
    download("photos", "--per-species", 4)
    assert column(output, "group") == [f"observer {user}" for user in (1, 2, 3, 7)]


def test_unconfirmed_observations_only_fill_up(archive, download, output):
    blackbird = archive.add_taxon("Turdus merula")
    for user, grade in ((1, "research"), (1, "research"), (2, "needs_id"), (3, "needs_id")):
        archive.add_observation(blackbird, user=user, quality_grade=grade)
    download("photos", "--per-species", 3, "--unconfirmed")
    assert column(output, "group") == ["observer 1", "observer 1", "observer 3"]


def test_the_taxon_is_ours_and_not_the_first_found(archive, download, output):
    redpoll = archive.add_taxon("Acanthis flammea")
    taxa = [
        archive.add_taxon("Astur atricapillus", ["Accipiter gentilis atricapillus"]),
        archive.add_taxon("Astur gentilis", ["Accipiter gentilis"]),
        redpoll,
        archive.add_taxon("Acanthis flammea cabaret", ["Acanthis cabaret"], redpoll),
        archive.add_taxon("Novogenus novus", ["Turdus merula"]),
        archive.add_taxon("Parus minor", ["Anser anser"]),
    ]
    for taxon in taxa:
        archive.add_observation(taxon)
    names = ["Goshawk", "Common Redpoll", "Lesser Redpoll", "Blackbird", "Anser anser"]
    assert "Unknown to iNaturalist: Anser anser." in download("photos", species=names)
    assert column(output, "file") == [
        "Acanthis_cabaret/iNat40.jpg",
        "Acanthis_flammea/iNat30.jpg",
        "Accipiter_gentilis/iNat20.jpg",
        "Turdus_merula/iNat50.jpg",
    ]
