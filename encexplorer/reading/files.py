"""From a path, bytes or a file object to an unpacked byte stream of a known format."""

import codecs
import gzip
import io
import os
import re
import shutil
import tempfile
import zipfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path, PurePosixPath
from typing import IO, Any, cast

import chardet

from encexplorer.errors import EncexplorerError, listing
from encexplorer.reading.options import ENCODINGS, Budget

Source = str | os.PathLike[str] | bytes | IO[bytes]

BLOCK = 1 << 20
LONGEST_LINE = 10_000_000
# Big5 can only be set: allowed here, it claims Western files that have few accents.
DETECTED = [name for name in ENCODINGS if name != "big5"] + ["ascii", "utf-8-sig", "utf-16-le"]
ACCENTED_WORD = re.compile(r"[A-Za-z]{0,12}[^\0-\x7f]\w{0,12}")
FORMATS = "CSV or other delimited text, Excel (.xlsx, .xls), Parquet or JSON Lines"
PICKLE = "a pickle, which can run code when it is opened and so is never read as a table"
UNREADABLE = {
    **{bytes([0x80, protocol]): PICKLE for protocol in range(2, 6)},
    b"%PDF-": "a PDF document",
    b"\x89PNG": "an image",
    b"\xff\xd8\xff": "an image",
    b"SQLite format 3": "an SQLite database",
    b"ARROW1": "a Feather file",
    b"\x89HDF": "an HDF5 file",
    b"BZh9": "a bzip2 archive",
    b"\xfd7zXZ": "an xz archive",
    b"\x28\xb5\x2f\xfd": "a Zstandard archive",
    b"7z\xbc\xaf": "a 7-Zip archive",
    b"Rar!\x1a": "a RAR archive",
    b"\x1f\x8b": "an archive inside an archive",
    b"<!DOCTYPE": "a web page",
    b"<!doctype": "a web page",
    b"<html": "a web page",
    b"<?xml": "an XML document",
}


@dataclass
class Content:
    """A file's unpacked bytes."""

    stream: IO[bytes]
    size: int
    format: str  # "text", "excel" or "parquet"

    def fraction_read(self) -> float:
        return self.stream.tell() / self.size


@contextmanager
def open_content(source: Source, name: str | None, budget: Budget) -> Iterator[Content]:
    """Open and unpack `source`. The format is told from its bytes, as suffixes often lie."""
    if name is None and isinstance(source, str | os.PathLike):
        name = os.fspath(source)
    if name and name.lower().endswith((".pkl", ".pickle", ".joblib")):
        raise _unreadable(PICKLE)
    with ExitStack() as stack:
        stream = _seekable(source, stack)
        size = stream.seek(0, os.SEEK_END)
        budget.check_file(size)
        if _start(stream).startswith(b"\x1f\x8b"):
            stream = cast(IO[bytes], stack.enter_context(gzip.open(stream)))
            size = _measure(stream, budget)
        elif _start(stream).startswith(b"PK\x03\x04"):
            archive = stack.enter_context(zipfile.ZipFile(stream))
            if member := _lone_member(archive):
                budget.check_unpacked(member.file_size)
                stream, size = stack.enter_context(archive.open(member)), member.file_size
        if not size:
            raise EncexplorerError("The file is empty. Choose a file with a header and rows.")
        yield Content(stream, size, _format(_start(stream)))


@contextmanager
def open_text(content: Content, encoding: str) -> Iterator[IO[str]]:
    """The content as text from its start, without a byte-order mark."""
    content.stream.seek(0)
    text = io.TextIOWrapper(content.stream, encoding, newline="")
    try:
        if text.read(1) != "\ufeff":
            text.seek(0)
        yield text
    except UnicodeError:
        raise EncexplorerError(
            f"The file is not {encoding} text throughout. Set the encoding, or save it as UTF-8."
        ) from None
    finally:
        text.detach()  # or the wrapper would close the caller's file


def read_lines(text: IO[str]) -> Iterator[str]:
    """The lines of `text`. A file without line ends is refused before it fills the memory."""
    while line := text.readline(LONGEST_LINE):
        if len(line) == LONGEST_LINE:
            raise EncexplorerError(
                f"A line is longer than {LONGEST_LINE:,} characters. Put each row on its own line."
            )
        yield line


def find_encoding(content: Content, most_bytes: int, notices: list[str]) -> str:
    content.stream.seek(0)
    raw = content.stream.read(min(most_bytes, content.size))
    found = chardet.detect(raw, max_bytes=len(raw), include_encodings=DETECTED)["encoding"]
    if found is None:
        raise EncexplorerError(
            f"The file is not text in a known encoding. Set the encoding, or save it as {FORMATS}."
        )
    encoding = codecs.lookup(found).name
    if encoding in ("ascii", "utf-8-sig"):
        return "utf-8"
    if not encoding.startswith("utf"):
        word = ACCENTED_WORD.search(raw[:BLOCK].decode(encoding, "ignore"))
        example = f", as in {word[0]!r}" if word else ""
        notices.append(
            f"The text is not Unicode and was read as {encoding}{example}. "
            "If letters look wrong, set the encoding."
        )
    return encoding


def _seekable(source: Any, stack: ExitStack) -> IO[bytes]:
    if isinstance(source, bytes | bytearray | memoryview):
        return io.BytesIO(source)
    if isinstance(source, str | os.PathLike):
        try:
            source = stack.enter_context(Path(source).expanduser().open("rb"))
        except (OSError, ValueError) as error:
            why = getattr(error, "strerror", None) or error
            raise EncexplorerError(f"Cannot open {str(source)!r}: {why}. Check the path.") from None
    if not hasattr(source, "read") or isinstance(source, io.TextIOBase):
        raise EncexplorerError(
            f"Give a path, bytes or a file opened in binary mode, not a {type(source).__name__}."
        )
    if source.seekable():
        return source
    copy = stack.enter_context(tempfile.TemporaryFile())  # noqa: SIM115
    shutil.copyfileobj(source, copy)
    return copy


def _start(stream: IO[bytes]) -> bytes:
    stream.seek(0)
    start = stream.read(16)
    stream.seek(0)
    return start


def _measure(stream: IO[bytes], budget: Budget) -> int:
    """Count a gzip stream's bytes without keeping them: the size it declares wraps at 4 GB."""
    size = 0
    while block := stream.read(BLOCK):
        size += len(block)
        budget.check_unpacked(size)
    return size


def _lone_member(archive: zipfile.ZipFile) -> zipfile.ZipInfo | None:
    """The one file in a zip, or None when the zip is itself a workbook."""
    if {"[Content_Types].xml", "mimetype"} & set(archive.namelist()):
        return None
    members = [
        member
        for member in archive.infolist()
        if not member.is_dir() and not PurePosixPath(member.filename).name.startswith(".")
    ]
    if len(members) != 1:
        raise EncexplorerError(
            f"The zip archive holds {len(members):,} files "
            f"({listing(member.filename for member in members)}). Zip the table alone."
        )
    if members[0].flag_bits & 1:
        raise EncexplorerError("The zip archive has a password. Unpack it first.")
    return members[0]


def _format(start: bytes) -> str:
    if start.startswith(b"PAR1"):
        return "parquet"
    if start.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0")):
        return "excel"
    for signature, what in UNREADABLE.items():
        if start.startswith(signature):
            raise _unreadable(what)
    return "text"


def _unreadable(what: str) -> EncexplorerError:
    return EncexplorerError(f"This file is {what}. Save the table as {FORMATS}.")
