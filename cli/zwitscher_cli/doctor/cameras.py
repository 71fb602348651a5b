"""Trying the cameras and the picture models, where no station is using them."""

import time
from pathlib import Path

from zwitscher.errors import did_you_mean
from zwitscher.messages import Message
from zwitscher.models.child import Preparation
from zwitscher.pictures import decoded
from zwitscher.settings import Settings
from zwitscher.sources.reader import stop_all
from zwitscher_capture_video.camera import Camera
from zwitscher_capture_video.sources import parse_cameras
from zwitscher_cli.doctor.findings import Finding, Findings, MendableError
from zwitscher_vision import loading, mobilenet
from zwitscher_vision.siglip.preparation import CHECKPOINT, REPOSITORY
from zwitscher_vision.yolo_preparation import PUBLISHED_FILES, YOLO

POLL_SECONDS = 0.05
DOWNLOADS = {
    loading.DETECTOR_PREPARATION: ("11 MB", PUBLISHED_FILES[0]),
    loading.SIGLIP_PREPARATION: ("372 MB", f"{CHECKPOINT} of {REPOSITORY}"),
    loading.MOBILENET_PREPARATION: ("4 MB", f"{mobilenet.MODEL} and {mobilenet.LABELS}"),
}


def _pictures(settings: Settings) -> Findings:
    """Through the station's own reader, which also tells a stall or a garbled stream."""
    frames: dict[str, Message] = {}

    def keep(frame: Message) -> None:
        frames[frame.source] = frame

    sources = parse_cameras(settings.video)
    for camera in (Camera(settings.station, each, keep, lambda gap: None) for each in sources):
        camera.start()
        while not ((problem := camera.problem()) or camera.sent):
            time.sleep(POLL_SECONDS)
        stop_all([camera])
        if problem:
            yield Finding("PROBLEM", problem.what, problem.fix)
        elif (picture := decoded(frames[camera.source.name].media)) is not None:
            size = f"{picture.shape[1]} x {picture.shape[0]}"
            yield Finding("ok", f"{camera.source.title} gives pictures of {size}.")


def _views(settings: Settings) -> Findings:
    names = [source.name for source in parse_cameras(settings.video)]
    for name in settings.views:
        if name not in names:
            fix = f"The cameras are: {', '.join(names)}.{did_you_mean(name, names)}"
            yield Finding("PROBLEM", f"`views` names a camera {name!r} that is not there.", fix)


def _detector(settings: Settings) -> Findings:
    if detector := loading.load_detector(settings, _without_download):
        yield Finding("ok", f"The detector {detector.name} is ready.")
    elif settings.picture_model.lower() == loading.NONE:
        what = "`detector` and `picture_model` are both 'none', so the camera is not watched."
        yield Finding("PROBLEM", what, "Choose a model for one of them.")
    else:
        yield Finding("note", "`detector` is 'none', so whatever moves is classified.")


def _picture_model(settings: Settings) -> Findings:
    if classifier := loading.load_classifier(settings, _without_download):
        species = len(set(classifier.species))
        yield Finding("ok", f"{classifier.name} is ready, with {species} species.")
    elif settings.detector != loading.NONE:
        what = "`picture_model` is 'none', so only a detector that knows species can name them."
        yield Finding("note", what)


def _without_download(model: Preparation, settings: Settings) -> Path:
    if ready := model.prepared(settings):
        return ready
    if model is loading.DETECTOR_PREPARATION and settings.detector != YOLO:
        return model.prepare(settings, print)  # the owner's own is never fetched, only missed
    size, files = DOWNLOADS[model]
    fix = (
        f"Run `zwitscher models fetch`, or start the station. Either downloads {size}, unless "
        f"ZWITSCHER_MODELS holds {files}."
    )
    raise MendableError(f"{model.title} is not ready.", fix)


CHECKS = (_pictures, _views, _detector, _picture_model)
