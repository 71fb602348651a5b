"""Zwitscher outside the checkout: from a wheel, from a git address, and on a Pi's processor."""

import shutil
import subprocess
import sys
import sysconfig
import tomllib
import venv

import pytest

from tests.support import ROOT
from tests.support.station import Station

PIP = [sys.executable, "-m", "pip", "--quiet"]
# What Raspberry Pi OS Bookworm's C library can run.
PI_PLATFORMS = [f"manylinux_2_{minor}_aarch64" for minor in range(17, 37)] + [
    "manylinux2014_aarch64"
]


def run(*command, **options):
    subprocess.run(list(map(str, command)), check=True, **options)


@pytest.fixture(scope="module")
def repository(tmp_path_factory):
    """The working tree as a commit, so that a file which git ignores is missed."""
    folder = tmp_path_factory.mktemp("repository")
    listing = ["git", "ls-files", "--cached", "--others", "--exclude-standard"]
    for name in subprocess.check_output(listing, cwd=ROOT, text=True).splitlines():
        if (ROOT / name).exists():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(ROOT / name, folder / name)
    git = ["git", "-C", folder, "-c", "user.name=test", "-c", "user.email=test@example.org"]
    for step in (["init", "--quiet"], ["add", "."], ["commit", "--quiet", "--message", "all"]):
        run(*git, *step)
    return folder


def assert_names_the_cuckoo(environment, settings, cuckoo_file):
    command = [environment / "bin" / "zwitscher"]
    with Station(settings.data, "--audio", cuckoo_file, run=command) as station:
        station.with_clip("Cuculus canorus")
        for path in ("/", "/page/lib/german.js", "/swagger/swagger-ui.css"):
            station.http.get(path).raise_for_status()


@pytest.mark.timeout(600)
def test_from_git_with_only_the_dependencies_it_declares(
    repository, settings, birdnet, cuckoo_file, tmp_path
):
    venv.create(environment := tmp_path / "environment")
    pinned = ["--no-compile", "--constraint", ROOT / "constraints.txt"]
    run(*PIP, "--python", environment, "install", *pinned, f"git+file://{repository}")
    assert_names_the_cuckoo(environment, settings, cuckoo_file)


def test_from_a_built_wheel(repository, settings, birdnet, cuckoo_file, tmp_path):
    run(*PIP, "wheel", "--no-deps", "--wheel-dir", tmp_path, repository)
    venv.create(environment := tmp_path / "environment")
    run(*PIP, "--python", environment, "install", "--no-deps", *tmp_path.glob("*.whl"))
    # Borrows the dependencies. A folder named this way does not bring its editable install along.
    (packages,) = environment.glob("lib/*/site-packages")
    (packages / "borrowed.pth").write_text(sysconfig.get_path("purelib"))
    assert_names_the_cuckoo(environment, settings, cuckoo_file)


@pytest.mark.timeout(600)
def test_every_dependency_of_the_station_has_a_wheel_for_a_pi(tmp_path):
    dependencies = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["dependencies"]
    target = [f"--platform={platform}" for platform in PI_PLATFORMS] + ["--python-version=3.11"]
    wheels = ["--only-binary=:all:", "--constraint", ROOT / "constraints.txt", "--dest", tmp_path]
    run(*PIP, "download", *target, *wheels, *dependencies)
    names = [wheel.name for wheel in tmp_path.iterdir()]
    assert all(name.endswith(("aarch64.whl", "none-any.whl")) for name in names)
    assert not [name for name in names if name.startswith(("torch", "tensorflow", "scipy"))]
