"""A remote as a place for files, by way of fsspec. No error that leaves here has a credential in it."""

import contextlib
import functools
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from worthit.spec.credentials import credentials_in
from worthit.spec.errors import InputError
from worthit.spec.secrets import MASK, Secrets

_PROTOCOL = re.compile(r"([A-Za-z][\w+.-]+)(?:://|$)")
_MISTYPED = re.compile(r"[A-Za-z][\w+.-]+:|.*://")
_LOGIN_OR_QUERY = re.compile(r"(?<=://).*\?.*@.*|(?<=://).*(?=@)|(?<=\?).+")
"""A password may have a bare slash or question mark, and a query a bare @."""
_QUERY = re.compile(r"\?[\w-]+=[^\s\"]*")
_S3 = {"s3", "s3a"}
_OBJECT_STORES = _S3 | {"gs", "gcs", "az", "abfs", "abfss"}
"""They have no directories, and list all that is under a prefix at once."""
_TRIES = 2
_TIMEOUT_S = 10


class RemoteUnavailable(InputError):
    """The remote can't be read or written just now."""


@dataclass(frozen=True)
class Remote:
    """It connects at its first use. Paths are relative to its root."""

    url: str = field(repr=False)
    benchmark_file: Path | None = None
    """The file that names it, if one does."""

    def __str__(self) -> str:
        return _LOGIN_OR_QUERY.sub(MASK, self.url) if "://" in self.url else self.url

    def sizes(self, folder: str) -> dict[str, int]:
        """Of each file under the folder, at any depth, by its path from there."""
        with self._trying("read") as (system, root):
            top = f"{root}/{folder}"
            found = system.find(top, detail=True).values() if self._is_object_store else _walk(system, top)
            return {info["name"].lstrip("/")[len(top.lstrip("/")) + 1 :]: info["size"] for info in found}

    def download(self, path: str, target: Path) -> None:
        with self._trying("read") as (system, root):
            system.get_file(f"{root}/{path}", str(target))

    def upload(self, source: Path, path: str) -> None:
        with self._writing(path) as (system, target):
            system.put_file(str(source), target)

    def touch(self, path: str) -> None:
        with self._writing(path) as (system, target):
            system.pipe_file(target, b"")

    def remove(self, path: str) -> None:
        with self._trying("written") as (system, root), contextlib.suppress(FileNotFoundError):
            system.rm_file(f"{root}/{path}")

    @property
    def _is_object_store(self) -> bool:
        return _protocols(self.url)[-1] in _OBJECT_STORES

    @functools.cached_property
    def _opened(self) -> tuple[Any, str]:
        import fsspec

        options = {protocol: _options(protocol) for protocol in _protocols(self.url)}
        system, root = fsspec.url_to_fs(self.url, **options)
        if options.keys() & _S3:
            system.retries = _TRIES
        return system, root.rstrip("/")

    @contextlib.contextmanager
    def _writing(self, path: str) -> Iterator[tuple[Any, str]]:
        with self._trying("written") as (system, root):
            if not self._is_object_store:  # There, this would make a bucket of a mistyped name.
                system.makedirs(f"{root}/{path}".rpartition("/")[0], exist_ok=True)
            yield system, f"{root}/{path}"

    @contextlib.contextmanager
    def _trying(self, verb: str) -> Iterator[tuple[Any, str]]:
        try:
            yield self._opened
        except Exception as error:  # Each driver has errors of its own.
            secrets = Secrets([*credentials_in(self.url), *_LOGIN_OR_QUERY.findall(self.url)])
            cause = secrets.mask_error(str(error) or type(error).__name__).partition("\n")[0].rstrip(". ")
            raise RemoteUnavailable(f"The remote {self} can't be {verb}: {_QUERY.sub('', cause)}.") from None


def define_remote(text: str, source: str, benchmark_file: Path | None = None) -> Remote:
    """Checks all that can be checked without connecting. `source` says where the text is from."""
    import fsspec

    text = text.strip()
    if not text or not text.isprintable() or (_MISTYPED.match(text) and not _is_url(text)):
        raise InputError(f"{source} has to be a directory, or a URL such as s3://bucket/worthit.")
    if not _is_url(text):
        folder = benchmark_file.parent if benchmark_file else Path.cwd()
        return Remote(str(folder / Path(text).expanduser()), benchmark_file)
    for protocol in _protocols(text):
        try:
            fsspec.get_filesystem_class(protocol)
        except ValueError:
            raise InputError(f'{source}: fsspec knows no protocol "{protocol}". S3 is s3://bucket/worthit.') from None
        except ImportError as error:
            advice = "Install the extra worthit[s3], or run `pip install s3fs`" if protocol in _S3 else error
            raise InputError(f"{source}: the driver for {protocol}:// is not installed. {advice}.") from None
    place = text.rpartition("://")[2]
    if not place.strip("/"):
        raise InputError(f"{source} names no place after ://. Give one, as in s3://bucket/worthit.")
    if _protocols(text)[-1] in _S3 and (re.match(r"[^/]*[:@]", place) or "?" in place):
        raise InputError(
            f"{source}: an S3 URL has only a bucket and a path. Put the rest in AWS_ACCESS_KEY_ID,"
            " AWS_SECRET_ACCESS_KEY and AWS_ENDPOINT_URL."
        )
    return Remote(text, benchmark_file)


def _is_url(text: str) -> bool:
    return "://" in text and all(map(_PROTOCOL.match, text.split("::")))


def _protocols(url: str) -> list[str]:
    """fsspec chains several with `::`, and the last one holds the files."""
    return [part.partition("://")[0] for part in url.split("::")] if _is_url(url) else ["file"]


def _options(protocol: str) -> dict[str, Any]:
    """Listings have to be fresh, and a remote that is down has to say so soon. The user's fsspec settings go first."""
    import fsspec.config

    own = fsspec.config.conf.get(protocol, {})
    if protocol in ("sftp", "ssh"):  # This driver caches no listing, and hands each option to its client.
        return {"skip_instance_cache": True, "timeout": own.get("timeout", _TIMEOUT_S)}
    options: dict[str, Any] = {"skip_instance_cache": True, "use_listings_cache": False}
    if protocol in _S3:
        limits = {"read_timeout": _TIMEOUT_S, "retries": {"total_max_attempts": 1}}  # s3fs tries again by itself.
        options["config_kwargs"] = limits | own.get("config_kwargs", {})
    return options


def _walk(system: Any, folder: str) -> Iterator[dict[str, Any]]:
    """fsspec's own walk takes a directory that can't be read for an empty one."""
    with contextlib.suppress(FileNotFoundError):
        for info in system.ls(folder, detail=True):
            if info["type"] != "directory":
                yield info
            elif info["name"].strip("/") != folder.strip("/"):
                yield from _walk(system, info["name"].rstrip("/"))
