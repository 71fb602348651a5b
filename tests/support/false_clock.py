"""`zwitscher` on a machine whose clock, boot and time service a test controls through a file."""

import json
import os
import sys
import time
from pathlib import Path

from zwitscher.files import write_whole

VARIABLE = "FALSE_CLOCK"
RUN = [sys.executable, str(Path(__file__))]


def set_clock(path, wrong_by, *, boot="aaaaaaaa", synchronised=False):
    state = {"wrong_by": wrong_by, "boot": boot, "synchronised": synchronised}
    write_whole(path, json.dumps(state).encode(), durable=False)


def main():
    from zwitscher import clock
    from zwitscher_cli.main import main

    def state(name):
        return json.loads(Path(os.environ[VARIABLE]).read_text())[name]

    true_time = time.time
    time.time = lambda: state("wrong_by") + true_time()
    clock._boot_id = lambda: state("boot")
    clock.is_synchronised = lambda: state("synchronised")
    main()


if __name__ == "__main__":
    main()
