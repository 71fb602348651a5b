"""The table in docs/known-failures.md, and those of its tests that belong nowhere else."""

import re

from tests.support import ROOT
from tests.support.ledger import clip_of, open_ledger, record
from tests.support.sound import event
from zwitscher import spool


def test_every_failure_names_tests_that_exist():
    code = "".join(path.read_text() for path in (ROOT / "tests").rglob("test_*.py"))
    tests = set(re.findall(r"(?m)^def (test_\w+)", code))
    page = (ROOT / "docs/known-failures.md").read_text()
    cells = re.findall(r"(?m)^\| (?!Failure |--- ).* \| (.*) \|$", page)
    assert len(cells) > 30
    assert {name.strip("`") for cell in cells for name in cell.split(", ")} - tests == set()


def test_evidence_keeps_how_it_was_decided(tmp_path):
    decided = {"score": 0.7, "threshold": 0.6, "notes": ("uncommon", "night")}
    bird = event(0).candidates[0].model_copy(update=decided)
    _, history = books = open_ledger(tmp_path)
    (visit,) = record(books, event(0, candidates=(bird,), model="BirdNET v2.4"))
    (evidence,) = history.evidence_for(visit.id)
    assert (evidence.model, evidence.label) == ("BirdNET v2.4", bird.label)
    assert evidence.model_dump(include=set(decided)) == decided


def test_the_spool_is_bounded_and_gives_up_media_first(tmp_path, monkeypatch):
    for name, limit in {"WORRYING": 1, "MOST_WITH_MEDIA": 2, "MOST": 5}.items():
        monkeypatch.setattr(spool, name, limit)
    sent = []
    waiting = spool.Spool(tmp_path, sent.append)
    for second in range(9):
        waiting.deliver(event(second))
        waiting.deliver(clip_of(event(second)))
    assert sorted(path.suffix for path in tmp_path.iterdir()) == [".clip", *4 * [".event"]]
    assert len(sent) == 18
    assert [problem.code for problem in waiting.problems()] == ["results_waiting"]
