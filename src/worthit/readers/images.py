"""Reads the image files that tasks name."""

import hashlib
import io
import warnings
from collections.abc import Iterable
from pathlib import Path

from worthit.spec.agents.manifest import expanded
from worthit.spec.errors import InputError
from worthit.spec.image import Image
from worthit.spec.task import Task

MAX_IMAGE_BYTES = 10_000_000
MAX_TOTAL_BYTES = 500_000_000
_MEDIA_TYPES = {"PNG": "image/png", "JPEG": "image/jpeg", "MPO": "image/jpeg", "GIF": "image/gif", "WEBP": "image/webp"}


def with_image_data(tasks: Iterable[tuple[Task, Path]]) -> list[Task]:
    """Each task comes with the folder at which its paths start. An image that has been read stays as it is."""
    files: dict[Path, Image] = {}
    total_bytes = 0

    def loaded(image: Image, task: Task, folder: Path) -> Image:
        nonlocal total_bytes
        if "://" in image.path or image.path.startswith("data:"):
            raise InputError(
                f'{task.place}: "{image.path[:60]}" is not a local file. Download the image, or leave the images out'
                " with tasks: {path: ..., columns: {images: null}}."
            )
        if (path := folder / expanded(image.path)) not in files:
            files[path] = _read(path, task.place)
            if (total_bytes := total_bytes + len(files[path].data)) > MAX_TOTAL_BYTES:
                limit = f"the limit of {MAX_TOTAL_BYTES // 10**6} MB for one run"
                raise InputError(f"{task.place}: the images are over {limit}. Shrink them, or take a `sample`.")
        return files[path].model_copy(update={"path": image.path})

    return [
        task.model_copy(
            update={
                "images": [
                    image if image.data and image.sha256 else loaded(image, task, folder) for image in task.images
                ]
            }
        )
        if task.images
        else task
        for task, folder in tasks
    ]


def _read(path: Path, place: str) -> Image:
    try:
        with path.open("rb") as file:
            data = file.read(MAX_IMAGE_BYTES + 1)
    except (OSError, ValueError) as error:
        raise InputError(f"{place}: the image {path} can't be read: {getattr(error, 'strerror', error)}.") from None
    return image_of(data, str(path), place)


def image_of(data: bytes, path: str, place: str) -> Image:
    import PIL.Image

    if len(data) > MAX_IMAGE_BYTES:
        raise InputError(f"{place}: the image {path} is over the limit of {MAX_IMAGE_BYTES // 10**6} MB. Shrink it.")
    try:
        # A provider would reject a damaged image only after other tasks had been paid for.
        with (
            warnings.catch_warnings(action="ignore"),
            PIL.Image.open(io.BytesIO(data), formats=["PNG", "JPEG", "GIF", "WEBP"]) as image,
        ):
            media_type = _MEDIA_TYPES[str(image.format)]
            image.load()
    except (OSError, SyntaxError, ValueError, PIL.Image.DecompressionBombError):
        raise InputError(
            f"{place}: {path} is not a complete PNG, JPEG, GIF or WebP image. Save it in one of these formats."
        ) from None
    return Image(path=path, sha256=hashlib.sha256(data).hexdigest(), media_type=media_type, data=data)
