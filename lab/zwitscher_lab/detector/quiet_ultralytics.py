"""Ultralytics, kept from reporting home, installing packages and writing to the home folder.

Import it from here only: it reads all of this once, as it loads.
"""

import atexit
import os
import tempfile
from pathlib import Path

import zwitscher.models.runtime  # noqa: F401  (Ultralytics would load it with its telemetry on)

_config = tempfile.TemporaryDirectory(prefix="zwitscher-ultralytics-")
atexit.register(_config.cleanup)
os.environ |= {"YOLO_OFFLINE": "1", "YOLO_AUTOINSTALL": "0", "YOLO_CONFIG_DIR": _config.name}

from PIL import Image  # noqa: E402

_open_image = Image.open

from ultralytics import YOLO, utils  # noqa: E402
from ultralytics.utils.metrics import ap_per_class  # noqa: E402

# It swaps this for one that wants another package for every file that is no picture.
Image.open = _open_image

# It downloads these even when offline, unless they exist. Only its plots would read them.
for _font in ("Arial.ttf", "Arial.Unicode.ttf"):
    Path(utils.USER_CONFIG_DIR, _font).touch()
# Each tracking service would be told of the training merely for being installed.
utils.SETTINGS.update(
    dict.fromkeys(("sync", "clearml", "comet", "dvc", "mlflow", "raytune"), False)
)

__all__ = ["YOLO", "ap_per_class"]
