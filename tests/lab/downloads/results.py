"""What a download left in its folder."""

import csv


def manifest(output):
    with (output / "species" / "manifest.csv").open(encoding="utf-8", newline="") as file:
        rows = list(csv.DictReader(file))
    files = {path for path in (output / "species").rglob("*") if path.is_file()}
    listed = [output / "species" / row["file"] for row in rows]
    assert sorted(files) == sorted([*listed, output / "species" / "manifest.csv"])
    return rows


def column(output, name):
    return [row[name] for row in manifest(output)]
