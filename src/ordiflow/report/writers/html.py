"""The HTML report. reports/report.js brings its charts and tables to life."""

import base64
import gzip
from collections.abc import Iterable
from html import escape
from pathlib import Path

import pandas as pd

from ordiflow.io.tsv import frame_lines
from ordiflow.report.document import (
    Alert,
    Bullets,
    Code,
    DataTable,
    Details,
    Figure,
    Glance,
    Leaf,
    Paragraph,
    SeeAlso,
)
from ordiflow.report.draft import Cover
from ordiflow.report.figures import source_of, spec
from ordiflow.report.page import data_uri
from ordiflow.report.words import count, tied
from ordiflow.report.writers.cells import Column, address, columns, unrounded
from ordiflow.report.writers.picture import thumbnail
from ordiflow.report.writers.spans import spans
from ordiflow.report.writers.writer import LEVEL_NAMES, Writer

_HEAVY_CHARACTERS = 250_000
# A PNG's pixels for each of the page's.
_SHARPNESS = 2
_STYLES = {"plain": "{}", "code": "<code>{}</code>", "unbroken": '<span class="unbroken">{}</span>'}


class HtmlWriter(Writer):
    """Holds back all that it writes: Quarto would be slow to parse it, and would expand its shortcodes."""

    def __init__(self, figures_folder: Path) -> None:
        super().__init__(figures_folder)
        self.verbatim: dict[str, str] = {}

    def inline(self, text: str) -> str:
        return f"`{self._set_aside(escape(text))}`{{=html}}"

    def raw(self, source: str) -> str:
        return f"```{{=html}}\n{self._set_aside(source)}\n```"

    def cover(self, cover: Cover) -> str:
        lines = {
            "subtitle": tied(cover.subtitle),
            "authors": ", ".join(cover.authors),
            "abstract": cover.abstract,
        }
        rest = "".join(f'<p class="{name}">{escape(text)}</p>' for name, text in lines.items() if text)
        return f'<header class="cover"><h1>{escape(cover.title)}</h1>{rest}</header>'

    def fold(self, details: Details, content: Iterable[str]) -> Iterable[str]:
        return [
            self.raw(
                f'<details class="printed-{details.printed}"><summary>{escape(details.summary)}</summary>'
            ),
            *content,
            self.raw("</details>"),
        ]

    def leaf(self, block: Leaf) -> str:
        match block:
            case Paragraph():
                return _each("p", [block.text])
            case Bullets():
                return f"<ul>{_each('li', block.items)}</ul>"
            case Code():
                return f'<pre tabindex="0">{escape(block.text)}</pre>'
            case Alert():
                return _alert(block)
            case SeeAlso():
                return f'<p><a href="#{block.anchor}">{escape(" · ".join(block.topics))}</a></p>'
            case Glance():
                return self._glance(block)
            case DataTable():
                return self._table(block)
            case Figure():
                return self._figure(block)

    def _set_aside(self, source: str) -> str:
        comment = f"<!--verbatim {len(self.verbatim)}-->"
        self.verbatim[comment] = source
        return comment

    def _glance(self, glance: Glance) -> str:
        answers = "".join(
            f"<dt>{escape(question)}</dt>{_each('dd', sentences)}"
            for question, sentences in glance.answers.items()
        )
        preview = ""
        if figure := glance.figure:
            # As pixels, since an SVG in an <img> cannot use the page's font.
            width = f'style="--width: {self.picture(figure).width}px"'
            preview = f'<a href="#{escape(figure.anchor)}" {width}>{self._image(figure, as_pixels=True)}</a>'
        return f'<div class="glance"><dl>{answers}</dl>{preview}</div>'

    def _figure(self, figure: Figure) -> str:
        """A picture, and the chart that replaces it. A heavy chart is packed, and starts as pixels."""
        picture = self.picture(figure)
        source = spec(figure.explorer) if figure.explorer else source_of(figure)
        if len(source) > _HEAVY_CHARACTERS:
            kind, source = "gzip", _base64(gzip.compress(source.encode(), 6, mtime=0))
        else:
            kind, source = "json", source.replace("<", "\\u003c")
        image = self._image(figure, as_pixels=picture.is_heavy)
        return (
            f'<figure id="{escape(figure.anchor)}">'
            f'<div class="chart" style="--width: {picture.width}px">{image}</div>'
            f'<script type="application/{kind}">{source}</script>'
            f"<figcaption><b>Figure {self.number('figure')}.</b> <span>{_prose(figure.caption)}</span>"
            "</figcaption></figure>"
        )

    def _image(self, figure: Figure, as_pixels: bool) -> str:
        picture = self.picture(figure)
        if as_pixels:
            source = "data:image/png;base64," + _base64(thumbnail(self.figures_folder, figure, _SHARPNESS))
        else:
            source = data_uri(self.figures_folder / picture.path)
        size = f'width="{picture.width}" height="{picture.height}"'
        return f'<img src="{source}" {size} alt="{escape(figure.alt)}">'

    def _table(self, table: DataTable) -> str:
        number, values = self.number("table"), unrounded(table.frame)
        shown = columns(table.frame, table.reports)
        head = "".join(f'<th scope="col"{_align(column)}>{escape(column.name)}</th>' for column in shown)
        cells = [_cells(column, each) for column, (_, each) in zip(shown, values.items(), strict=True)]
        body = "".join(f"<tr>{''.join(row)}</tr>" for row in zip(*cells, strict=True))
        complete = values if table.complete is None else unrounded(table.complete)
        rows = "" if table.complete is None else f" ({count(len(complete), 'row')})"
        tsv = _base64("".join(frame_lines(complete)).encode())
        anchor = f' id="{escape(table.anchor)}"' if table.anchor else ""
        return (
            f'<div class="table"{anchor}><p class="caption" id="table-{number}"><b>Table {number}.</b> '
            f'{_prose(table.caption)} <a download="table-{number}.tsv" '
            f'href="data:text/tab-separated-values;base64,{tsv}">Download TSV</a>{rows}</p>'
            f'<div class="rows" tabindex="0"><table aria-labelledby="table-{number}">'
            f"<thead><tr>{head}</tr></thead><tbody>{body}</tbody></table></div></div>"
        )


def _base64(content: bytes) -> str:
    return base64.b64encode(content).decode()


def _prose(text: str) -> str:
    return "".join(_STYLES[style].format(escape(span)) for style, span in spans(text))


def _each(tag: str, texts: Iterable[str]) -> str:
    return "".join(f"<{tag}>{_prose(text)}</{tag}>" for text in texts)


def _alert(alert: Alert) -> str:
    links = "".join(f' <a href="#{anchor}">{escape(title)}</a>' for anchor, title in alert.evidence.items())
    return (
        f'<div class="finding {alert.level}"><b>{LEVEL_NAMES[alert.level]}</b> '
        f"<p>{_prose(alert.text)}{links}</p></div>"
    )


def _align(column: Column) -> str:
    return ' class="number"' if column.numeric else ""


def _cells(column: Column, values: pd.Series) -> list[str]:
    """Numbers carry their unrounded value, to be sorted by."""
    keys = (f' data-value="{value:.12g}"' if isinstance(value, float) else "" for value in values)
    texts = [escape(text) for text in column.texts]
    if column.names_reports:
        texts = [f'<a href="{address(name, "html")}">{escape(name)}</a>' for name in column.texts]
    return [f"<td{_align(column)}{key}>{text}</td>" for key, text in zip(keys, texts, strict=True)]
