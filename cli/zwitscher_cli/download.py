"""`zwitscher train download`. Each command imports the lab only when it runs."""

from collections.abc import Callable
from dataclasses import dataclass
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer
from typer import Option

from zwitscher.errors import ZwitscherError
from zwitscher_cli.options import SpeciesList, require, settings_with

if TYPE_CHECKING:
    from zwitscher.settings import Settings
    from zwitscher.species import Species
    from zwitscher_lab.downloads.allowance import Rules
    from zwitscher_lab.downloads.client import Client
    from zwitscher_lab.downloads.folder import Folder
    from zwitscher_lab.downloads.gathering import Outcome
    from zwitscher_lab.downloads.licences import Terms
    from zwitscher_lab.downloads.media import Medium
    from zwitscher_lab.downloads.memory import Memory
    from zwitscher_lab.downloads.offers import Source

app = typer.Typer(
    no_args_is_help=True,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
    help="Fetch recordings or photos to train on.",
)

DEFAULT_SPECIES = 256
XENO_CANTO = "https://xeno-canto.org/api/3"
INATURALIST = "https://api.inaturalist.org/v1"


class Quality(StrEnum):
    A = "A"
    B = "B"
    C = "C"
    D = "D"
    E = "E"


class Size(StrEnum):
    MEDIUM = "medium"
    LARGE = "large"
    ORIGINAL = "original"


Output = Annotated[
    Path | None, Option("--output", "-o", metavar="DIR", help="A run goes on with what is there.")
]
Lat = Annotated[float | None, Option(min=-90, max=90, help="Of the place. [default: Germany]")]
Lon = Annotated[float | None, Option(min=-180, max=180, help="West is negative.")]
Count = Annotated[
    int | None,
    Option(min=1, help=f"How many of the place's likeliest. [default: {DEFAULT_SPECIES}]"),
]
PerSpecies = Annotated[int, Option(min=1, help="Files to have of each.")]
MaxMegabytes = Annotated[int, Option(min=1, max=1000, help="Leave out larger files.")]
Commercial = Annotated[bool, Option("--commercial", help="Leave out non-commercial licences.")]
WithNd = Annotated[bool, Option("--with-nd", help="Also take licences that forbid derivatives.")]
Refresh = Annotated[bool, Option("--refresh", help="Search anew, and retry what was left out.")]
DryRun = Annotated[bool, Option("--dry-run", help="Only list the species.")]
Server = Annotated[str, Option(metavar="URL", help="Of the API.")]


@app.command()
def recordings(
    output: Output = None,
    key: Annotated[
        str | None, Option(envvar="XENO_CANTO_KEY", help="From your Xeno-canto account's page.")
    ] = None,
    species_list: SpeciesList = None,
    lat: Lat = None,
    lon: Lon = None,
    species: Count = None,
    per_species: PerSpecies = 100,
    quality: Annotated[
        Quality, Option(case_sensitive=False, help="The worst to take; A is best.")
    ] = Quality.C,
    max_seconds: Annotated[int, Option(min=1, help="Leave out longer recordings.")] = 300,
    max_megabytes: MaxMegabytes = 50,
    commercial: Commercial = False,
    with_nd: WithNd = False,
    refresh: Refresh = False,
    dry_run: DryRun = False,
    server: Server = XENO_CANTO,
) -> None:
    """Fetch recordings from Xeno-canto."""
    require("httpx", "download", "train download")
    from zwitscher_lab.downloads.licences import Terms
    from zwitscher_lab.downloads.media import RECORDINGS
    from zwitscher_lab.downloads.xeno_canto import RULES, Wishes, XenoCanto

    secret = (key or "").strip()
    if not secret and not dry_run:
        raise ZwitscherError(
            "Xeno-canto needs a key. Its members find theirs at https://xeno-canto.org/account. "
            "Set XENO_CANTO_KEY to it."
        )
    wishes = Wishes(Terms(not commercial, with_nd), quality.value, max_seconds)
    choice = _Choice(species_list, lat, lon, species)
    job = _Job(output, choice, per_species, max_megabytes, wishes.terms, refresh, dry_run, server)
    job.run(RULES, RECORDINGS, lambda client, memory: XenoCanto(client, memory, secret, wishes))


@app.command()
def photos(
    output: Output = None,
    species_list: SpeciesList = None,
    lat: Lat = None,
    lon: Lon = None,
    species: Count = None,
    per_species: PerSpecies = 200,
    size: Annotated[
        Size, Option(case_sensitive=False, help="At most 500, 1024 or 2048 pixels a side.")
    ] = Size.LARGE,
    unconfirmed: Annotated[
        bool, Option("--unconfirmed", help="Fill up scarce species from below research grade.")
    ] = False,
    max_megabytes: MaxMegabytes = 20,
    commercial: Commercial = False,
    with_nd: WithNd = False,
    refresh: Refresh = False,
    dry_run: DryRun = False,
    server: Server = INATURALIST,
) -> None:
    """Fetch photos from iNaturalist."""
    require("httpx", "download", "train download")
    from zwitscher_lab.downloads.inaturalist import RULES, INaturalist, Wishes
    from zwitscher_lab.downloads.licences import Terms
    from zwitscher_lab.downloads.media import PHOTOS

    wishes = Wishes(Terms(not commercial, with_nd), size.value, unconfirmed)
    choice = _Choice(species_list, lat, lon, species)
    job = _Job(output, choice, per_species, max_megabytes, wishes.terms, refresh, dry_run, server)
    job.run(RULES, PHOTOS, lambda client, memory: INaturalist(client, memory, wishes))


@dataclass(frozen=True)
class _Choice:
    species_list: Path | None
    lat: float | None
    lon: float | None
    count: int | None

    def species(self, settings: "Settings") -> list["Species"]:
        from zwitscher_audio_classifier.loading import BIRDNET_PREPARATION
        from zwitscher_cli.recordings.species_list import read_species_list
        from zwitscher_cli.terminal import prepare_aloud
        from zwitscher_lab.downloads.species import GERMANY, all_birds, likeliest_species

        if self.species_list:
            if (self.lat, self.lon, self.count) != (None, None, None):
                raise ZwitscherError("--species-list does not go with --lat, --lon or --species.")
            birds = all_birds()
            listed = read_species_list(self.species_list, birds, {})
            return sorted(bird for bird in birds if bird.scientific_name in listed)
        here = settings.at(self.lat, self.lon).location
        places = [(here.lat, here.lon)] if here else GERMANY
        birdnet = prepare_aloud(BIRDNET_PREPARATION, settings)
        return likeliest_species(birdnet, places, self.count or DEFAULT_SPECIES)


@dataclass(frozen=True)
class _Job:
    output: Path | None
    choice: _Choice
    per_species: int
    max_megabytes: int
    terms: "Terms"
    refresh: bool
    dry_run: bool
    server: str

    def run(
        self, rules: "Rules", medium: "Medium", source: Callable[["Client", "Memory"], "Source"]
    ) -> None:
        from zwitscher_cli.recordings.progress import Progress
        from zwitscher_cli.terminal import say
        from zwitscher_lab.downloads.allowance import open_allowance
        from zwitscher_lab.downloads.client import open_client
        from zwitscher_lab.downloads.folder import open_folder
        from zwitscher_lab.downloads.gathering import Gathering, Goal

        settings = settings_with()
        goal = Goal(self.choice.species(settings), self.per_species, self.max_megabytes * 10**6)
        if self.dry_run:
            for species in goal.species:
                print(f"{species.scientific_name}_{species.common_name}")
            return
        if self.output is None:
            raise ZwitscherError(f"Name a folder for the {medium.plural} with --output.")
        say(f"From {rules.service}: {len(goal.species)} species, {goal.per_species} of each.")
        with (
            open_allowance(rules, settings.cache / "downloads", say) as allowance,
            open_client(self.server, allowance, say) as client,
            open_folder(self.output, medium, say, refresh=self.refresh) as folder,
            Progress(len(goal.species), show=True) as progress,
        ):

            def show(name: str, files: int) -> None:
                progress.advance(name, files, goal.per_species)

            gathering = Gathering(source(client, folder.memory), client, folder, goal, say, show)
            for species in goal.species:
                gathering.gather(species)
                progress.finish_file()
        self._report(gathering.outcome, folder, rules.service)
        if not any(folder.rows_of(species.scientific_name) for species in goal.species):
            raise ZwitscherError(f"{rules.service} has no fitting {medium.plural} of any of them.")

    def _report(self, outcome: "Outcome", folder: "Folder", service: str) -> None:
        rows = folder.rows()
        print(f"Fetched {outcome.fetched}. {folder.manifest} lists {len(rows)}.")
        if outcome.unknown:
            print(f"Unknown to {service}: {', '.join(outcome.unknown)}.")
        if outcome.scarce:
            counts = (f"{name} ({len(folder.rows_of(name))})" for name in outcome.scarce)
            print(f"Fewer than {self.per_species} to be had: {', '.join(counts)}.")
        if unfitting := sum(not self.terms.accept(row["licence"]) for row in rows):
            print(f"From earlier runs, under licences that this one leaves out: {unfitting}.")
        if outcome.unfinished:
            raise ZwitscherError(
                f"Not finished: {', '.join(outcome.unfinished)}. Run the same command again."
            )
