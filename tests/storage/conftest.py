import shutil

import pytest

from tests.support.history import fill_year
from tests.support.storage import Books


@pytest.fixture
def books(settings):
    books = Books(settings)
    yield books
    books.engine.dispose()


@pytest.fixture(scope="session")
def _fortnight(tmp_path_factory):
    folder = tmp_path_factory.mktemp("fortnight")
    fill_year(folder, days=14, visits_a_day=60)
    return folder


@pytest.fixture
def lived_in(settings, _fortnight):
    """The settings of a station with two weeks of history."""
    shutil.copytree(_fortnight, settings.data)
    return settings
