"""A file that the user named, and its content. Archives are unpacked in memory, never onto the disk."""

import bz2
import gzip
import lzma
import re
import zipfile
import zlib
from collections.abc import Collection, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from io import BytesIO
from os import PathLike
from pathlib import Path
from typing import Any, BinaryIO, TypeAlias

import pandas as pd

from ordiflow.io.limits import LIMITS, check_limit
from ordiflow.model.errors import InputError, require_known, suggestion

SourceLike: TypeAlias = "str | PathLike[str] | pd.DataFrame | Mapping[str, Any] | list[Any] | tuple[Any, ...]"

ZIP = b"PK\x03\x04"
_PACKERS: dict[bytes, Any] = {b"\x1f\x8b": gzip, b"BZh91AY&SY": bz2, b"\xfd7zXZ\0": lzma}
_SAFE_TO_HOLD = 2**26
# The files that hold the data of the QIIME 2 artifacts we read; provenance/ has look-alikes.
_PAYLOAD = re.compile(r"[^/]+/data/(feature-table\.biom|tree\.nwk|taxonomy\.tsv|distance-matrix\.tsv)")
_MANIFEST = re.compile(r"[^/]+/metadata\.yaml")


@dataclass(frozen=True)
class Content:
    file: BinaryIO
    # The semantic type of the QIIME 2 artifact that held it, such as Phylogeny[Rooted].
    artifact: str = ""

    def head(self, size: int = 64) -> bytes:
        start = self.file.read(size)
        self.file.seek(0)
        return start


@dataclass(frozen=True)
class Source:
    path: Path
    # The path as the user wrote it, for errors. Findings, which may be published, use `path.name`.
    name: str
    options: Mapping[str, Any] = field(default_factory=dict)
    # From Python, in place of a file.
    frame: pd.DataFrame | None = field(default=None, compare=False)

    def is_same(self, other: "Source") -> bool:
        if self.frame is not None:
            return bool(self.frame.equals(other.frame))
        return (self.path, self.options.get("sheet")) == (other.path, other.options.get("sheet"))

    def listed(self, key: str) -> tuple[str, ...]:
        """An option that takes one name or several."""
        given = self.options.get(key, ())
        return (given,) if isinstance(given, str) else tuple(map(str, given))

    @contextmanager
    def open(self, artifact: str = "") -> Iterator[Content]:
        """The unpacked content. If the file is a QIIME 2 artifact, it must be of this type."""
        if self.frame is not None:
            yield Content(BytesIO())
            return
        try:
            with self.path.open("rb") as file:
                content = self._unpack(Content(file))
                if content.artifact and not content.artifact.startswith(artifact):
                    raise InputError(
                        f"{self.name}: is a QIIME 2 {content.artifact}, but a {artifact} is needed here. "
                        "Check which file is which."
                    )
                yield content
        except FileNotFoundError:
            beside = [path.name for path in self.path.parent.glob("*")]
            hint = suggestion(self.path.name, beside) if beside else "Correct the path."
            raise InputError(f"{self.name}: there is no such file. {hint}") from None
        except (IsADirectoryError, NotADirectoryError, PermissionError) as error:
            raise InputError(f"{self.name}: {error.strerror}. Name a file that you can read.") from None
        except (OSError, EOFError, zlib.error, lzma.LZMAError, zipfile.BadZipFile) as error:
            raise InputError(f"{self.name}: is damaged or cut short ({error}). Copy it again.") from None

    def _unpack(self, content: Content) -> Content:
        for magic, packer in _PACKERS.items():
            if content.head().startswith(magic):
                return Content(BytesIO(self._decompress(content.file, packer)))
        if content.head().startswith(ZIP):
            return self._unzip(content)
        return content

    def _decompress(self, file: BinaryIO, packer: Any) -> bytes:
        with packer.open(file) as packed:
            start: bytes = packed.read(_SAFE_TO_HOLD)
            if len(start) < _SAFE_TO_HOLD:
                return start
            # The unpacked size is not on record. Judge by the start, then measure before holding it all.
            check_limit(self.name, "unpacked bytes", len(start) * self.path.stat().st_size // file.tell())
            check_limit(self.name, "unpacked bytes", packed.seek(LIMITS["unpacked bytes"] + 1))
            packed.seek(0)
            return bytes(packed.read())

    def _unzip(self, content: Content) -> Content:
        """The payload of a QIIME 2 artifact. Any other zip is left for the workbook reader."""
        with zipfile.ZipFile(content.file) as archive:
            check_limit(self.name, "unpacked bytes", sum(item.file_size for item in archive.infolist()))
            manifest = next(filter(_MANIFEST.fullmatch, archive.namelist()), None)
            if manifest is None:
                content.file.seek(0)
                return content
            declared = re.search(rb"^type: *(\S+)", archive.read(manifest), re.MULTILINE)
            artifact = declared[1].decode(errors="replace") if declared else "artifact"
            payload = next(filter(_PAYLOAD.fullmatch, archive.namelist()), None)
            if payload is None:
                raise InputError(
                    f"{self.name}: is a QIIME 2 {artifact}. "
                    "Give a feature table, a taxonomy, a phylogeny or a distance matrix."
                )
            return Content(BytesIO(archive.read(payload)), artifact)


def as_sources(
    given: "SourceLike | None", folder: Path, keys: Collection[str], **options: Any
) -> list[Source]:
    """From a path, a DataFrame, a list, or a mapping of `path` and options, which must be among `keys`."""
    if given is None:
        return []
    if isinstance(given, Mapping):
        merged = {key: value for key, value in {**options, **given}.items() if value is not None}
        if "path" not in merged:
            raise InputError(f"the file described by {dict(given)} has no 'path'. Add one.")
        return as_sources(merged.pop("path"), folder, keys, **merged)
    if isinstance(given, list | tuple):
        return [source for item in given for source in as_sources(item, folder, keys, **options)]
    if not isinstance(given, str | PathLike | pd.DataFrame | pd.Series):
        raise InputError(f"expected the path of a file or a DataFrame, not a {type(given).__name__}.")
    name = str(given) if isinstance(given, str | PathLike) else "the DataFrame"
    for key in options:
        require_known(key, keys, f"{name}: '{key}' is not an option of this file.")
    chosen = {key: value for key, value in options.items() if value is not None}
    if isinstance(given, str | PathLike):
        return [Source(folder / Path(given).expanduser(), name, chosen)]
    name = f"the DataFrame of {given.shape[0]:,} rows"
    return [Source(Path(name), name, chosen, pd.DataFrame(given))]


@contextmanager
def reading(name: str, kind: str) -> Iterator[None]:
    """Turn whatever a format's library raises on a malformed file into a message."""
    try:
        yield
    except (InputError, MemoryError):
        raise
    except Exception as error:
        detail = str(error).partition("\n")[0][:200]
        raise InputError(f"{name}: cannot be read as {kind} ({detail}). Export it again.") from None
