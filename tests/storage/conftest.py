import os
import shutil

import pytest

from tests.support.history import fill_year
from tests.support.storage import Books
from zwitscher_cli.importing import writing


@pytest.fixture(autouse=True)
def _no_waiting(monkeypatch):
    """Neither for what other programs have written, nor for a station that is not there."""
    monkeypatch.setattr(os, "sync", lambda: None)
    monkeypatch.setattr(writing, "PAUSE_SECONDS", 0)


@pytest.fixture
def books(settings):
    books = Books(settings)
    yield books
    books.engine.dispose()


@pytest.fixture(scope="session")
def _fortnight(tmp_path_factory):
    folder = tmp_path_factory.mktemp("fortnight")
    fill_year(folder, days=14, visits_a_day=25)
    return folder


@pytest.fixture
def lived_in(settings, _fortnight):
    """The settings of a station with two weeks of history."""
    shutil.copytree(_fortnight, settings.data)
    return settings
