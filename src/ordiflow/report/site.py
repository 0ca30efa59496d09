"""The index of a project's reports, and the static site that publishes them."""

import hashlib
import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from html import escape
from pathlib import Path
from urllib.parse import quote

from ordiflow.io.atomic import write_bytes, write_text
from ordiflow.model.errors import InputError, some
from ordiflow.report import page, words
from ordiflow.report.draft import THUMBNAIL, Draft

# In the site: the digests of what was published there, by file. Nothing else is ever replaced or removed.
MANIFEST = ".ordiflow-site.json"


@dataclass(frozen=True)
class Site:
    results: Path
    # The reports' folders, and the tables that their cards link, within the results.
    reports: Sequence[str]
    downloads: Sequence[str]
    formats: Sequence[str]
    title: str = "Reports"
    theme: Path | None = None
    logo: Path | None = None

    def index(self, is_whole: bool = True) -> str:
        """A whole page holds its pictures; that of a published site links them."""
        cards = "".join(self._card(name, is_whole) for name in self.reports)
        return (
            f'<!DOCTYPE html>\n<html lang="en">\n<head>\n{page.head(self.title, self.theme)}</head>\n<body>\n'
            f'<header class="cover">{page.logo_image(self.logo)}<h1>{escape(self.title)}</h1></header>\n'
            f'<main class="cards">\n{cards}</main>\n</body>\n</html>\n'
        )

    def publish(self, to: Path) -> None:
        """Make `to` a site of exactly these reports, beside whatever else its owner keeps there."""
        if self.results.resolve().is_relative_to(to.resolve()):
            raise InputError(
                f"{to} holds {self.results}, whose tables and private findings would go online with it. "
                "Publish to a folder of its own, such as `--to site`."
            )
        reports = [f"{name}/report.{format}" for name in self.reports for format in self.formats]
        sources = {file: self.results / file for file in [*reports, *self.downloads]}
        sources |= {f"{name}/thumbnail.png": self.results / name / THUMBNAIL for name in self.reports}
        if missing := [file for file, path in sources.items() if not path.is_file()]:
            raise InputError(f"{self.results} lacks {some(missing)}. Run `ordiflow run` first.")
        files = {file: path.read_bytes() for file, path in sources.items()}
        _mirror(files | {"index.html": self.index(is_whole=False).encode()}, to)

    def _card(self, name: str, is_whole: bool) -> str:
        folder = self.results / name
        cover = Draft.load(folder).cover
        picture = page.data_uri(folder / THUMBNAIL) if is_whole else f"{quote(name)}/thumbnail.png"
        files = [f"{name}/report.{format}" for format in sorted(self.formats)]
        files += [file for file in self.downloads if Path(file).parent.name == name]
        links = "".join(f'<a href="{quote(file)}">{Path(file).suffix[1:].upper()}</a>' for file in files)
        care = f"<span>{words.count(cover.warnings, 'warning')}</span>" if cover.warnings else ""
        return (
            f'<article class="card"><a href="{quote(files[0])}">'
            f'<img src="{picture}" alt="The main figure of {escape(name)}"><h2>{escape(cover.title)}</h2></a>'
            f'<p class="subtitle">{escape(words.tied(cover.subtitle))}</p><p>{escape(cover.headline)}</p>'
            f'<p class="links">{links}{care}</p></article>\n'
        )


def _mirror(files: Mapping[str, bytes], to: Path) -> None:
    recorded = _recorded(to)
    ours = {file: known for file, known in recorded.items() if _digest((to / file).read_bytes()) in known}
    # They stay on the record, so that every later run tells of them until they are gone.
    left = {file: recorded[file] for file in sorted(recorded.keys() - ours.keys() - files.keys())}
    if foreign := [file for file in files if file not in ours and _is_taken(to, file)]:
        raise InputError(
            f"{to}: publishing would replace {some(foreign)}, which ordiflow did not write there. "
            "Move them away, or publish to another folder."
        )
    digests = {file: [_digest(content)] for file, content in files.items()}
    # If this is cut short, both the old files and the new must be known as ours.
    _record(to, left | {file: ours.get(file, []) + digests.get(file, []) for file in {*ours, *files}})
    for file, content in files.items():
        write_bytes(to / file, content)
    for file in ours.keys() - files.keys():
        (to / file).unlink()
        if not any((to / file).parent.iterdir()):
            (to / file).parent.rmdir()
    _record(to, left | digests)
    if left:
        raise InputError(
            f"{to}: the site is up to date, but {some(left, 50)} of a removed study or format stayed online: "
            "ordiflow deletes no file that was edited after it was published. Delete or move what is left."
        )


def _recorded(to: Path) -> dict[str, list[str]]:
    """The files that an earlier run wrote, and that are still there."""
    try:
        recorded = dict(json.loads((to / MANIFEST).read_bytes()))
    except FileNotFoundError:
        return {}
    except (NotADirectoryError, ValueError, TypeError) as error:
        raise InputError(f"{to}: cannot read {MANIFEST} ({error}). Publish to an empty folder.") from error
    paths = {file: to.resolve() / file for file in recorded if not Path(file).is_absolute()}
    return {file: recorded[file] for file, path in paths.items() if path.resolve() == path and path.is_file()}


def _is_taken(to: Path, file: str) -> bool:
    """By a file of that name, by a file in its folder's place, or by a link that leads elsewhere."""
    path = to.resolve() / file
    return path.exists() or path.parent.is_file() or path.resolve() != path


def _record(to: Path, digests: Mapping[str, list[str]]) -> None:
    write_text(to / MANIFEST, json.dumps(digests, indent=1, sort_keys=True))


def _digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()
