"""The PDF report, as calls to the functions of reports/page.typ."""

import re
from collections.abc import Iterable, Iterator, Sequence

from ordiflow.charts.names import text_width
from ordiflow.report.document import (
    Alert,
    Block,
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
from ordiflow.report.writers.cells import Column, address, columns
from ordiflow.report.writers.spans import spans
from ordiflow.report.writers.supplement import with_supplement
from ordiflow.report.writers.writer import LEVEL_NAMES, Writer

_MOST_ROWS = 100
# In points, as in page.typ: the text's width, a table's type, and a cell's padding.
_PAGE, _TYPE, _PADDING = 476, 8, 10
# page.typ lets a longer word break.
_LONGEST_WORD = 30
_STYLES = {"plain": "{}", "code": "box(raw({}))", "unbroken": "box({})"}


def escape(text: str) -> str:
    """A Typst string, in which Quarto can find no shortcode and no end of a raw block."""
    return '"' + re.sub(r'[\\"`{}<$\x00-\x1f]', lambda match: f"\\u{{{ord(match[0]):x}}}", text) + '"'


class TypstWriter(Writer):
    # The anchor of the figure that the first page shows. Its own place only points there.
    _main: str | None = None

    def inline(self, text: str) -> str:
        return f"`#{escape(text)};`{{=typst}}"

    def raw(self, source: str) -> str:
        return f"```{{=typst}}\n{source}\n```"

    def cover(self, cover: Cover) -> str:
        texts = escape(cover.title), escape(cover.subtitle), _strings(cover.authors), escape(cover.abstract)
        return f"#show: report.with{_array(texts)}"

    def fold(self, details: Details, content: Iterable[str]) -> Iterable[str]:
        return (
            [] if details.printed == "nowhere" else [self.raw(f"#aside({escape(details.summary)})"), *content]
        )

    def arrange(self, blocks: Sequence[Block]) -> Sequence[Block]:
        return with_supplement(blocks)

    def leaf(self, block: Leaf) -> str:
        match block:
            case Paragraph():
                return f"#{'lead' if block.leads else 'par'}({_prose(block.text)})"
            case Bullets():
                return f"#list{_array(map(_prose, block.items))}"
            case Code():
                return f"#raw(block: true, {escape(block.text)})"
            case Alert():
                links = _array(map(_strings, block.evidence.items()))
                return (
                    f'#finding("{block.level}", "{LEVEL_NAMES[block.level]}", {_prose(block.text)}, {links})'
                )
            case SeeAlso():
                return f"#see-also({escape(block.anchor)}, {_strings(block.topics)})"
            case Glance():
                answers = (
                    _array([escape(key), _array(map(_prose, texts))]) for key, texts in block.answers.items()
                )
                self._main = block.figure.anchor if block.figure else None
                main = f"\n#main-chart({self._chart(block.figure)})" if block.figure else ""
                return f"#glance({_array(answers)}){main}"
            case DataTable():
                return self._table(block)
            case Figure() if block.anchor == self._main:
                return f'#see-main("{self.number("figure")}", {escape(block.anchor)})'
            case Figure():
                return f'#chart("{self.number("figure")}", {self._chart(block)})'

    def _chart(self, figure: Figure) -> str:
        return ", ".join([self._picture(figure), _prose(figure.caption), escape(figure.anchor)])

    def _picture(self, figure: Figure) -> str:
        picture = self.picture(figure)
        file = picture.path.with_suffix(".png") if picture.is_heavy else picture.path
        path = escape(f"figures/{file.as_posix()}")
        return f"(path: {path}, width: {picture.width}, height: {picture.height}, alt: {escape(figure.alt)})"

    def _table(self, table: DataTable) -> str:
        caption, rows = table.caption, len(table.frame)
        if rows > _MOST_ROWS:
            caption += f" The first {_MOST_ROWS} of {rows:,} rows are shown; the HTML report has them all."
        parts = (_part(part) for part in _split(columns(table.frame.head(_MOST_ROWS), table.reports)))
        number = self.number("table")
        return f'#data-table("{number}", {_prose(caption)}, {_array(parts)}, {escape(table.anchor)})'


def _array(items: Iterable[str]) -> str:
    return "(" + "".join(f"{item}, " for item in items) + ")"


def _prose(text: str) -> str:
    return " + ".join(_STYLES[style].format(escape(span)) for style, span in spans(text))


def _strings(texts: Iterable[str]) -> str:
    return _array(map(escape, texts))


def _cells(column: Column) -> str:
    if column.names_reports:
        return _array(f"link{_strings([address(name, 'pdf'), name])}" for name in column.texts)
    return _strings(column.texts)


def _widths(column: Column) -> tuple[float, float]:
    """The least that a column needs, which is its longest word, and the most that it can use."""
    texts = {column.name, *column.texts}
    least = max(_width(word[:_LONGEST_WORD]) for text in texts for word in text.split() or [""])
    return least, max(map(_width, texts))


def _width(text: str) -> float:
    return 1.1 * text_width(text, _TYPE) + _PADDING  # headers are bold


def _split(shown: list[Column]) -> Iterator[list[Column]]:
    """A table too wide for the page, as several that each begin with its first column."""
    part = shown[:1]
    for column in shown[1:]:
        if len(part) > 1 and sum(_widths(other)[0] for other in [*part, column]) > _PAGE:
            yield part
            part = shown[:1]
        part.append(column)
    if part:
        yield part


def _part(part: list[Column]) -> str:
    """Each column gets what it needs, and a share of the rest by what it could use."""
    least, most = zip(*map(_widths, part), strict=True)
    share = min(1, max(_PAGE - sum(least), 0) / max(sum(most) - sum(least), 1))
    return _array(
        f"(name: {escape(column.name)}, width: {low + share * (high - low):.1f}pt, "
        f"align: {'right' if column.numeric and column is not part[0] else 'left'}, "
        f"cells: {_cells(column)})"
        for column, low, high in zip(part, least, most, strict=True)
    )
