"""What each job was made from and what it wrote, by content. The records travel with the results."""

import hashlib
import json
import os
import sys
from collections.abc import Iterable
from contextlib import suppress
from functools import cache
from importlib.metadata import distributions
from pathlib import Path
from typing import Any
from zipfile import ZipFile, is_zipfile

from ordiflow.io.atomic import PARTIAL, write_text
from ordiflow.pipeline.layout import RESULTS, WORK, JobId
from ordiflow.resources import PACKAGE, REPORTS

# `params`; the fingerprints of `inputs`, `files` and `code`; and the versions of `libraries`.
Record = dict[str, Any]
_INSTALLED_AS = {"biom": "biom-format", "vl_convert": "vl-convert-python"}
_versions: dict[str, str | None] = {}


def read(path: Path) -> Record:
    """Empty if there is none. Release 0.1.0 only listed its `files`."""
    with suppress(OSError, ValueError, KeyError):
        record: Record = json.loads(path.read_bytes())
        files = record["files"]
        if all(file.is_relative_to(RESULTS) and ".." not in file.parts for file in map(Path, files)):
            return record | {"files": files if isinstance(files, dict) else dict.fromkeys(files, "")}
    return {"files": {}}


def write(
    path: Path, params: Any, inputs: dict[str, str | None], files: Iterable[Any], **software: Any
) -> None:
    content = {"params": params, "inputs": inputs, "files": fingerprints(sorted(map(str, files)))}
    write_text(path, json.dumps(content | software, indent=1))


def claim(path: Path, files: Iterable[str]) -> None:
    """Note files before they are written, so that those of a killed job are known to be ours."""
    record = read(path)
    write_text(path, json.dumps(record | {"files": dict.fromkeys(files) | record["files"]}, indent=1))


def discard_altered(path: Path, folder: Path) -> None:
    """For a job that leaves a figure alone if it would not change. Its SVG, PNG and TSV go together."""
    files = {file: then for file, then in read(path)["files"].items() if folder in Path(file).parents}
    altered = {Path(file).with_suffix("") for file, now in fingerprints(files).items() if now != files[file]}
    remove(file for file in files if Path(file).with_suffix("") in altered)


def software_in_use() -> Record:
    """Our files and the libraries that this process has loaded, so that no list of them can fall behind."""
    ours = [module for name, module in sys.modules.items() if name.startswith(("ordiflow", "__main__"))]
    files = [module.__file__ for module in ours if module.__file__]
    if "ordiflow.report.page" in sys.modules:
        files += [str(file) for file in REPORTS.rglob("*") if file.is_file()]
    names = {name for name in sys.modules if "." not in name} - sys.stdlib_module_names - {"ordiflow"}
    versions(_INSTALLED_AS.get(name, name) for name in names if name[0] != "_")
    return {
        "code": fingerprints(sorted(os.path.relpath(file, PACKAGE) for file in files), PACKAGE),
        "libraries": {name: found for name, found in sorted(_versions.items()) if found},
    }


def software_now(record: Record) -> Record:
    return {"code": fingerprints(record["code"], PACKAGE), "libraries": versions(record["libraries"])}


def fingerprints(files: Iterable[Any], folder: Path = Path()) -> dict[str, str | None]:
    return {str(file): _fingerprint(os.path.join(folder, file)) for file in files}  # noqa: PTH118


def checksum(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def versions(libraries: Iterable[str]) -> dict[str, str | None]:
    """Those that a job asks for, as the summary does to cite them, count as loaded."""
    names = list(libraries)
    for name in set(names) - _versions.keys():
        _versions[name] = next((found.version for found in distributions(name=name)), None)
    return {name: _versions[name] for name in names}


def remove(files: Iterable[Any]) -> None:
    """With the folders that this leaves empty."""
    for path in map(Path, files):
        path.unlink(missing_ok=True)
        with suppress(OSError):
            for parent in path.parents[:3]:
                parent.rmdir()


def tidy(study: str, wanted: Iterable[str]) -> None:
    """Clear what killed jobs left, and the files of every job that nothing `wanted` is made from."""
    remove(list((RESULTS / study).glob(f"**/.*{PARTIAL}")))
    work = RESULTS / study / WORK
    unused = {path: record for path in work.glob("**/*.json") if (record := read(path))["files"]}
    files = set(wanted)
    while used := [path for path, record in unused.items() if files & {str(path), *record["files"]}]:
        files.update(file for path in used for file in unused.pop(path).get("inputs", ()))
    for path, record in unused.items():
        remove([*record["files"], JobId(str(path.relative_to(work).with_suffix("")), study).log, path])


def _fingerprint(file: str) -> str | None:
    try:
        stat = os.stat(file)  # noqa: PTH116
        return _of_content(file, stat.st_ino, stat.st_size, stat.st_ctime_ns)
    except OSError:
        return None


@cache
def _of_content(file: str, *state: int) -> str:
    """A store can hold gigabytes, but as a zip it lists a checksum of each part."""
    if file.endswith(".store") and is_zipfile(file):
        with ZipFile(file) as store:
            parts = [(part.CRC, part.file_size) for part in store.infolist()]
        return hashlib.sha256(repr(parts).encode()).hexdigest()[:20]
    return checksum(Path(file))[:20]
