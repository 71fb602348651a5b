"""Mending after random damage: how much is saved, and whether all of it can be read.

python -m benchmarks.damage [SEEDS]
"""

import logging
import shutil
import statistics
import sys
import tempfile
from pathlib import Path

from tests.support.history import fill_year
from tests.support.storage import garble, move_in, read_everything, sql
from zwitscher.settings import load_settings
from zwitscher.storage.backups import back_up
from zwitscher.storage.mending import open_mended
from zwitscher.storage.reading import check, suspect

IDS = "SELECT id FROM observations"


def main(seeds="300"):
    logging.disable()
    with tempfile.TemporaryDirectory() as name:
        sound, settings = (load_settings(data=Path(name, each)) for each in ("sound", "data"))
        fill_year(sound.data, days=5, visits_a_day=60)
        move_in(sound, Path(name), range(100))
        ids, shares = set(sql(sound.database, IDS)), []
        for seed in range(int(seeds)):
            shutil.rmtree(settings.data, ignore_errors=True)
            shutil.copytree(sound.data, settings.data, copy_function=shutil.copyfile)
            if backed_up := seed % 3 == 0:
                back_up(settings.database)
            garble(settings.database, seed)
            suspect(settings.database)
            try:
                open_mended(settings).dispose()
                check(settings.database, thorough=True)
                saved = ids & set(sql(settings.database, IDS))
                assert saved == ids or not backed_up, "a visit of the backup is lost"
                read_everything(settings, every=1)
                shares += [] if backed_up else [len(saved) / len(ids)]
            except Exception as error:
                print(f"seed {seed}: {error!r:.300}", flush=True)
    print(f"Without a backup, the median share of visits saved: {statistics.median(shares):.0%}")


if __name__ == "__main__":
    main(*sys.argv[1:])
