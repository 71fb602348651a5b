import pytest
from fastapi.testclient import TestClient

from zwitscher.credentials import load_credentials
from zwitscher.store.database import open_database
from zwitscher.store.discoveries import Discoveries
from zwitscher.store.history import History
from zwitscher_api.access import Access
from zwitscher_api.app import create_app
from zwitscher_api.context import Context
from zwitscher_api.feed import Feed
from zwitscher_api.health import HealthBoard
from zwitscher_api.stills import Stills
from zwitscher_api.uploads import Uploads
from zwitscher_api.viewers import Viewers
from zwitscher_fusion.ledger import Ledger


@pytest.fixture
def ledger(settings):
    ledger = Ledger(open_database(settings.database, writer=True))
    ledger.register(settings)
    return ledger


@pytest.fixture
def board():
    return HealthBoard("garden")


@pytest.fixture
def asked():
    """The cameras that were asked for a still."""
    return []


@pytest.fixture
def leases():
    return []


@pytest.fixture
def context(settings, board, asked, leases):
    saved = [settings]
    names = {"Parus major": "Kohlmeise"}
    history = History(open_database(settings.database, writer=False), lambda: names)
    return Context(
        settings=lambda: saved[-1],
        save_settings=lambda changes: saved.append(saved[-1].save(**changes)),
        local_species=lambda: None,
        health=lambda: board.health(broker_connected=True, camera_set=True),
        history=history,
        feed=Feed(history),
        access=Access(settings),
        stills=Stills(asked.append),
        viewers=Viewers(leases.append),
        ask=lambda request, reply: pytest.fail("No other service runs here."),
        explain=lambda request: pytest.fail("No classifier runs here."),
        edit=lambda request: pytest.fail("No fusion runs here."),
        review=lambda request: pytest.fail("No fusion runs here."),
        uploads=Uploads(
            lambda request, reply_kind: pytest.fail("No service runs here."),
            lambda: board.health(broker_connected=True, camera_set=True),
        ),
        discoveries=Discoveries(open_database(settings.database, writer=False), lambda: names),
    )


@pytest.fixture
def client(context):
    """Not signed in."""
    with TestClient(create_app(context), follow_redirects=False) as client:
        yield client


@pytest.fixture
def owner(client, settings):
    client.headers["Authorization"] = f"Bearer {load_credentials(settings).password}"
    return client
