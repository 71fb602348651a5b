"""Seeded scenes with visitors and weather, as pictures and as clips."""

from dataclasses import dataclass
from itertools import chain

import av
import cv2
import numpy as np

from zwitscher.boxes import Box

HD = (1280, 720)
# As cameras send it: no B-frames, and a keyframe every two seconds or so.
CAMERA_LIKE = {"preset": "veryfast", "tune": "zerolatency", "crf": "23", "g": "50"}


def garden(size=HD, seed=0):
    """Greens and browns, with detail at every scale."""
    random = np.random.default_rng(seed)
    picture = np.full((size[1], size[0], 3), (85, 125, 105), np.float32)
    for cells, strength in ((4, 22), (16, 14), (64, 9), (256, 6)):
        blots = random.normal(0, strength, (cells * 9 // 16, cells, 1))
        tints = random.normal(0, strength / 3, (cells * 9 // 16, cells, 3))
        picture += cv2.resize((blots + tints).astype("f4"), size, interpolation=cv2.INTER_CUBIC)
    return picture.clip(0, 255).astype(np.uint8)


def drawn_bird(length, colour=(45, 60, 80)):
    """Shaped like a bird and no more. The fourth channel is its outline."""
    picture = np.zeros((140, 200, 4), np.uint8)
    picture[..., :3] = colour
    breast = tuple(min(each + 70, 255) for each in colour)
    cv2.fillPoly(picture, [np.array([(0, 125), (10, 139), (90, 100), (70, 70)])], (*colour, 255))
    cv2.ellipse(picture, (115, 85), (62, 44), -20, 0, 360, (*breast, 255), -1)
    cv2.ellipse(picture, (100, 74), (56, 28), -25, 0, 360, (*colour, 255), -1)
    cv2.circle(picture, (160, 30), 30, (*colour, 255), -1)
    cv2.fillPoly(picture, [np.array([(185, 22), (199, 32), (185, 38)])], (20, 20, 20, 255))
    return cv2.resize(picture, (length, round(0.7 * length)), interpolation=cv2.INTER_AREA)


@dataclass(frozen=True)
class Visitor:
    """A picture, BGR or BGRA, that is in the scene from `start` until `end`."""

    picture: np.ndarray
    start: float
    end: float
    centre: tuple[float, float] = (0.5, 0.5)
    fidget: float = 0.04
    """How far it hops, three times a second, as a share of its size."""

    def box(self, size, seconds):
        height, width = self.picture.shape[:2]
        hop = np.random.default_rng(int(3 * seconds)).uniform(-1, 1, 2) * self.fidget
        left, top = np.multiply(self.centre, size) + (hop - 0.5) * (width, height)
        left, top = int(np.clip(left, 0, size[0] - width)), int(np.clip(top, 0, size[1] - height))
        return Box(left, top, left + width, top + height)

    def __call__(self, scene, seconds):
        if self.start <= seconds < self.end:
            left, top, right, bottom = self.box(scene.shape[1::-1], seconds)
            place = scene[top:bottom, left:right]
            cover = self.picture[..., 3:] / 255 if self.picture.shape[2] == 4 else 1
            place[:] = cover * self.picture[..., :3] + (1 - cover) * place
        return scene


def leaves(part=(0.0, 0.0, 0.45, 1.0), seed=0, reach=0.012):
    """A bush in gusts of wind. Each twig swings at its own pace, by `reach` of the width."""
    random = np.random.default_rng(seed)
    twigs = random.uniform(part[:2], part[2:], (40, 1, 2))
    places = twigs + random.normal(0, 0.025, (40, 12, 2))
    paces, phases = random.uniform(2, 7, (40, 1, 2)), random.uniform(0, 7, (40, 1, 2))
    greens = (random.uniform(0.5, 1.5, (480, 1)) * (50, 130, 80)).tolist()
    angles = random.uniform(0, 180, 480)

    def draw(scene, seconds):
        size = scene.shape[1::-1]
        swung = places * size + _gust(seconds) * reach * size[0] * np.sin(paces * seconds + phases)
        shape = (size[0] / 45, size[0] / 100)
        for place, green, angle in zip(swung.reshape(-1, 2).tolist(), greens, angles, strict=True):
            cv2.ellipse(scene, (place, shape, angle), green, -1)
        return scene

    return draw


def wind(seed=0, reach=0.008):
    """Bends the scene itself, as if all of it were foliage."""
    random = np.random.default_rng(seed)
    paces, phases = random.uniform(1.5, 7, (2, 9, 16, 2))

    def draw(scene, seconds):
        size = width, height = scene.shape[1::-1]
        swing = _gust(seconds) * reach * width * np.sin(paces * seconds + phases)
        rest = np.dstack(np.meshgrid(np.arange(width, dtype="f4"), np.arange(height, dtype="f4")))
        places = rest + cv2.resize(swing.astype("f4"), size)
        return cv2.remap(scene, places, None, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REFLECT)

    return draw


def _gust(seconds):
    return 0.6 + 0.4 * np.sin(seconds * 0.5) * np.sin(seconds * 0.13 + 1)


def clouds(seed=0):
    """Soft shadows that cross the scene in ten seconds and take up to half of its light."""
    sky = np.random.default_rng(seed).uniform(0.5, 1.1, (3, 200)).astype("f4")

    def draw(scene, seconds):
        width, height = scene.shape[1::-1]
        view = np.array([[3 / 64, 0, 0.3 * seconds % 190], [0, 2 / 36, 0]])
        light = cv2.warpAffine(sky, view, (64, 36), flags=cv2.INTER_CUBIC | cv2.WARP_INVERSE_MAP)
        light = cv2.resize(cv2.convertScaleAbs(cv2.merge([light] * 3), alpha=128), (width, height))
        return cv2.multiply(scene, light, scale=1 / 128)

    return draw


def exposure_steps(every=4.0):
    gains = (1.0, 1.35, 0.9, 0.6)
    return lambda scene, seconds: cv2.convertScaleAbs(scene, alpha=gains[int(seconds / every) % 4])


def infrared(start):
    """Grey from `start` on, and with other things bright than before."""
    mix = np.array([[-0.5, 1.9, -0.1]] * 3)
    return lambda scene, seconds: cv2.transform(scene, mix) if seconds >= start else scene


def rain(seed=0):
    random = np.random.default_rng(seed)

    def draw(scene, _):
        wet, size = scene.copy(), scene.shape[1::-1]
        for x, y in random.integers(0, size, (150, 2)).tolist():
            cv2.line(wet, (x, y), (x + size[1] // 150, y + size[1] // 18), (230, 230, 230), 1)
        return cv2.addWeighted(scene, 0.55, wet, 0.45, 0)

    return draw


def snow(seed=0):
    random = np.random.default_rng(seed)

    def draw(scene, _):
        size = scene.shape[1::-1]
        for centre in random.integers(0, size, (12, 2)).tolist():
            cv2.circle(scene, centre, int(size[0] * random.uniform(0.002, 0.007)), (235,) * 3, -1)
        return scene

    return draw


def burnt_in_clock(scene, seconds):
    text = f"2026-05-01 07:{int(seconds) // 60:02}:{int(seconds) % 60:02}"
    scale = scene.shape[0] / 720
    corner = (round(20 * scale), round(45 * scale))
    return cv2.putText(scene, text, corner, cv2.FONT_HERSHEY_SIMPLEX, scale, (255, 255, 255), 2)


def scene(seconds, *layers, rate=25, size=HD, background=None, noise=3.0, seed=0):
    """Pictures of a fixed camera. Each layer is called with the picture so far and its time."""
    background = garden(size, seed) if background is None else cv2.resize(background, size)
    random = np.random.default_rng(seed)
    # Drawing new noise for each picture would take longer than all the rest.
    grain = random.normal(0, noise, (size[1] + 64, size[0] + 64, 1)).round().astype(np.int8)
    grain = np.repeat(grain, 3, axis=2)
    for index in range(round(seconds * rate)):
        picture = background.copy()
        for layer in layers:
            picture = layer(picture, index / rate)
        x, y = random.integers(0, 64, 2)
        yield cv2.add(picture, grain[y : y + size[1], x : x + size[0]], dtype=cv2.CV_8U)


def write_clip(
    path,
    pictures,
    rate=25,
    *,
    options=CAMERA_LIKE,
    codec="libx264",
    form="yuv420p",
    sound=None,
    rotation=0,
):
    """`sound` is in the station's samples, and becomes AAC at 16 kHz, as cameras send it."""
    pictures = iter(pictures)
    first = next(pictures)
    with av.open(path, "w") as container:
        stream = container.add_stream(codec, rate, options=dict(options))
        stream.height, stream.width = first.shape[:2]
        stream.pix_fmt, stream.codec_context.thread_count = form, 1
        if rotation:
            stream.set_display_rotation(rotation)
        if sound is not None:
            track = container.add_stream("aac", 16_000, layout="mono")
            block = av.AudioFrame.from_ndarray(sound[None, ::3].astype("f4"), "fltp", "mono")
            block.sample_rate, block.pts = 16_000, 0
            container.mux(track.encode(block) + track.encode())
        for picture in chain([first], pictures):
            planes = cv2.cvtColor(picture, cv2.COLOR_BGR2YUV_I420)
            container.mux(stream.encode(av.VideoFrame.from_ndarray(planes, "yuv420p")))
        container.mux(stream.encode())
    return path


def visit_clip(path, picture, start, end, seconds, *, rate=10, size=HD, background=None):
    """A still scene, with `picture` in its middle from `start` until `end`."""
    pictures = scene(
        seconds, Visitor(picture, start, end), rate=rate, size=size, background=background
    )
    return write_clip(path, pictures, rate)


def repeated(clip, laps, path):
    with av.open(clip) as lap, av.open(path, "w") as file:
        track = file.add_stream_from_template(lap.streams.video[0])
        for number in range(laps):
            for packet in filter(lambda each: each.size, lap.demux(video=0)):
                shift = round(number * lap.duration / av.time_base / packet.time_base)
                packet.pts, packet.dts = packet.pts + shift, packet.dts + shift
                packet.stream = track
                file.mux(packet)
            lap.seek(0)
    return path
