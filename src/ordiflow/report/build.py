"""The jobs that make a report: `draw` writes its figures and its draft, and `render` has Quarto set it.

Rendering needs neither pandas nor Altair, so only `draw` imports them.
"""

import re
import shutil
from collections.abc import Sequence
from hashlib import sha256
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING

from ordiflow.io.atomic import write_bytes
from ordiflow.report import page, quarto
from ordiflow.report.draft import DRAFT, THUMBNAIL, Cover, Draft
from ordiflow.resources import REPORTS

if TYPE_CHECKING:
    from ordiflow.report.document import Block
    from ordiflow.report.vega import Drawer


def draw(title: str | Cover, blocks: Sequence["Block"], folder: Path, drawer: "Drawer") -> list[Path]:
    """Returns the files that it wrote into the report's folder."""
    from ordiflow.report.document import Figure, Notes, main_figure, walk
    from ordiflow.report.figures import export
    from ordiflow.report.writers.html import HtmlWriter
    from ordiflow.report.writers.picture import thumbnail
    from ordiflow.report.writers.typst import TypstWriter

    figures = folder / "figures"
    files = export([block for block in walk(blocks) if isinstance(block, Figure)], figures, drawer)
    write_bytes(folder / THUMBNAIL, thumbnail(figures, main_figure(blocks)))
    cover = Cover(title) if isinstance(title, str) else title
    html = HtmlWriter(figures)
    markdown = {"html": html.write(cover, blocks), "pdf": TypstWriter(figures).write(cover, blocks)}
    notes = "".join(block.markdown for block in walk(blocks) if isinstance(block, Notes))
    digest = sha256(b"".join(sha256(file.read_bytes()).digest() for file in files)).hexdigest()
    Draft(cover, markdown, html.verbatim, notes, digest).save(folder)
    return [*files, folder / THUMBNAIL, folder / DRAFT]


def render(
    folder: Path,
    format: str,
    theme: Path | None = None,
    logo: Path | None = None,
    formats: Sequence[str] = (),
) -> bytes:
    """The folder's draft as "html" or "pdf". `formats` are all that the project writes."""
    draft = Draft.load(folder)
    with TemporaryDirectory(prefix="ordiflow-") as name:
        private = Path(name)
        for file in "page.html", "page.typ", "notes.lua", "references.bib":
            shutil.copyfile(REPORTS / file, private / file)
        (private / "report.qmd").write_bytes(
            (REPORTS / "report.qmd").read_bytes() + draft.markdown[format].encode()
        )
        (private / "notes.txt").write_bytes(draft.notes.encode())
        if format == "html":
            return _html(private, draft, theme, logo, formats)
        return _pdf(private, folder, logo, formats)


def _html(folder: Path, draft: Draft, theme: Path | None, logo: Path | None, formats: Sequence[str]) -> bytes:
    quarto.run(["render", "report.qmd", "--to", "html"], folder)
    verbatim = draft.verbatim | {
        "<!--verbatim head-->": page.head(draft.cover.title, theme),
        "<!--verbatim logo-->": page.logo_image(logo),
        "<!--verbatim links-->": page.links(formats),
        "<!--verbatim scripts-->": page.scripts(),
    }
    outline = (folder / "report.html").read_text("utf-8")
    return re.sub(r"<!--verbatim \w+-->", lambda comment: verbatim[comment[0]], outline).encode()


def _pdf(folder: Path, own_folder: Path, logo: Path | None, formats: Sequence[str]) -> bytes:
    (folder / "figures").symlink_to(own_folder.absolute() / "figures")
    (folder / "fonts").symlink_to(REPORTS / "fonts")
    options = ["--metadata", "html-too:true"] if "html" in formats else []
    if logo:
        copy = shutil.copyfile(logo, folder / f"logo{logo.suffix.lower()}")
        options += ["--metadata", f"own-logo:{copy.name}"]
    quarto.run(["render", "report.qmd", "--to", "typst", *options], folder)
    return (folder / "report.pdf").read_bytes()
