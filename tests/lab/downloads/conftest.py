"""`zwitscher train download`, against a local server and on a clock that never makes it wait."""

import ssl

import pytest
from typer.testing import CliRunner

from tests.support.archives import KEY, Archive, Clock
from zwitscher.errors import ZwitscherError
from zwitscher_cli.download import app
from zwitscher_lab.downloads import allowance, client


@pytest.fixture
def clock(monkeypatch):
    clock = Clock()
    monkeypatch.setattr(allowance, "time", clock)
    monkeypatch.setattr(client, "time", clock)
    return clock


@pytest.fixture
def archive(clock):
    with Archive(clock) as archive:
        yield archive


@pytest.fixture
def output(tmp_path):
    return tmp_path / "out"


@pytest.fixture
def download(archive, output, tmp_path, monkeypatch):
    """Returns all that was printed, with the error as the `zwitscher` command would show it."""
    monkeypatch.setenv("ZWITSCHER_CACHE", str(tmp_path / "cache"))
    monkeypatch.setenv("XENO_CANTO_KEY", KEY)
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    # Reading the root certificates would take longer than all else in a test.
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    monkeypatch.setattr(ssl, "create_default_context", lambda **_: context)

    def run(command, *options, species=("Turdus merula",), fails=False):
        (tmp_path / "list.txt").write_text("\n".join(species))
        server = archive.url + {"recordings": "/api/3", "photos": "/v1"}[command]
        common = ["--server", server, "-o", output, "--species-list", tmp_path / "list.txt"]
        result = CliRunner().invoke(app, [command, *map(str, (*common, *options))])
        if not isinstance(result.exception, ZwitscherError | SystemExit | None):
            raise result.exception
        assert bool(result.exit_code) == fails, (result.output, result.exception)
        return f"{result.output}{result.exception or ''}"

    return run
