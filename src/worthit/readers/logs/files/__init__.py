"""Divides a file into records, without holding more than a few of them."""

import gzip
import io
import zlib
from collections.abc import Iterator
from pathlib import Path

from worthit.readers.logs.files.csv_records import csv_records, find_header
from worthit.readers.logs.files.json_records import json_records
from worthit.readers.logs.files.record import Record
from worthit.readers.logs.files.text import Text
from worthit.spec.errors import InputError

ENCODING_HINT = "Save the file as UTF-8, or name its `encoding`."
_GZIP = b"\x1f\x8b"


def read_records(path: Path, name: str, encoding: str) -> Iterator[Record]:
    """`name` is what the records' places call the file."""
    try:
        with path.open("rb") as raw:
            data = gzip.GzipFile(fileobj=raw) if raw.peek(2).startswith(_GZIP) else raw
            # A torn line may end inside a character. `Record.read` tells that from a wrong encoding.
            with io.TextIOWrapper(data, encoding, errors="surrogateescape") as file:
                text = Text(file)
                separator = find_header(text)
                yield from csv_records(text, name, separator) if separator else json_records(text, name)
    except (gzip.BadGzipFile, EOFError, zlib.error) as error:
        raise InputError(f"{path}: the gzip file is damaged or cut off: {error}. Copy or export it again.") from None
    except OSError as error:
        raise InputError(f"{path}: can't be read: {error.strerror}.") from None
    except UnicodeError:
        raise InputError(f"{path}: its bytes are not {encoding} text. {ENCODING_HINT}") from None
    except LookupError:
        raise InputError(f'{path}: "{encoding}" is not an encoding. Name one such as utf-8 or cp1252.') from None
