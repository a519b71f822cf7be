"""Encoded images. The files in `images/` are random pixels that Pillow wrote; other versions may write other bytes."""

from pathlib import Path

import numpy as np
from support.op_cases.steps import FLOAT, case, random, step

from tfg_dialect.dtypes import DType

FILES = {file.name: file.read_bytes() for file in sorted((Path(__file__).parents[1] / "images").iterdir())}


def cases():
    for contents in *FILES.values(), b"no image", FILES["alpha.png"][:60], FILES["color.bmp"][:60]:
        yield case("DecodeImage", contents)
        yield case("DecodeImage", contents, channels=3, expand_animations=False)
    for name in "alpha.png", "palette.png", "deep.png", "grey.jpg":
        yield from (case("DecodePng", FILES[name], channels=channels) for channels in (1, 2, 4))
    for name in "alpha.png", "deep.png":
        yield case("DecodePng", FILES[name], dtype=DType.UINT16)
    yield from (case("DecodeImage", FILES[name], dtype=FLOAT) for name in ("deep.png", "grey.jpg"))
    for attrs in (
        {"channels": 1},
        {"ratio": 2},
        {"fancy_upscaling": False},
        {"dct_method": "INTEGER_ACCURATE"},
    ):
        yield case("DecodeJpeg", FILES["color.jpg"], **attrs)
    yield from (
        case("DecodeAndCropJpeg", FILES["grey.jpg"], window) for window in ([1, 2, 2, 3], [8, 0, 3, 1])
    )
    yield from (case("ExtractJpegShape", FILES[name]) for name in ("color.jpg", "grey.jpg"))
    for op in "DecodeBmp", "DecodeGif", "DecodeJpeg":
        yield from (case(op, FILES[name]) for name in ("color.bmp", "moving.gif", "palette.png"))
    yield case("DecodeBmp", FILES["color.bmp"], channels=4)
    for channels in 1, 3:
        pixels = random(4, 3, channels, dtype=np.uint8) * 25
        yield [step("EncodePng", pixels), step("DecodePng", (0, 0))]
        yield case("EncodeJpeg", pixels, quality=80, optimize_size=True)
    yield case("EncodeJpegVariableQuality", random(2, 3, 3, dtype=np.uint8) * 25, 60)
