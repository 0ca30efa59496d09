"""Charts as SVG elements that can be measured and moved."""

import json
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from xml.etree.ElementTree import Element, fromstring

from ordiflow.charts import style
from ordiflow.charts.room import FONT_SIZE
from ordiflow.report.paper.specs import Spec
from ordiflow.report.vega import to_svg

NAMESPACE = "http://www.w3.org/2000/svg"
_NUMBER = re.compile(r"-?[\d.]+(?:e-?\d+)?")


@dataclass(frozen=True)
class Picture:
    """A drawn chart: the size of its plotting area, and how far axes and titles reach beyond each side."""

    svg: Element
    width: float
    height: float
    left: float
    right: float
    top: float
    bottom: float

    def at(self, x: float, y: float) -> Element:
        """With the plotting area's top left corner here."""
        return moved(self.svg, x - self.left, y - self.top)


def drawn(chart: Spec, prefix: str) -> Element:
    return fromstring(to_svg(json.dumps(chart), prefix).replace(f' xmlns="{NAMESPACE}"', "", 1))


def measured(chart: Spec, prefix: str) -> Picture:
    svg = drawn(chart, prefix)
    (origin,) = svg.findall("g")
    lefts, tops, rights, bottoms = zip(*_areas(origin, 0, 0), strict=True)
    left, top, right, bottom = min(lefts), min(tops), max(rights), max(bottoms)
    width, height = float(svg.attrib["width"]), float(svg.attrib["height"])
    return Picture(svg, right - left, bottom - top, left, width - right, top, height - bottom)


def _areas(group: Element, x: float, y: float) -> Iterator[tuple[float, float, float, float]]:
    """The edges of each view. Vega gives a group of marks a background of its size."""
    across, down = numbers(group.get("transform", "0,0"))[:2]
    x, y = x + across, y + down
    for child in group:
        if child.get("class") == "background":
            width, height = numbers(child.attrib["d"])[2:4]
            if width and height:
                yield x, y, x + width, y + height
        elif child.tag == "g" and re.search("^$|role-frame|role-scope", child.get("class", "")):
            yield from _areas(child, x, y)


def numbers(text: str) -> list[float]:
    return [float(number) for number in _NUMBER.findall(text)]


def with_role(svg: Element, role: str) -> list[Element]:
    return [group for group in svg.iter("g") if f"role-{role}" in group.get("class", "").split()]


def moved(parts: Iterable[Element], x: float, y: float) -> Element:
    group = Element("g", transform=f"translate({x:.2f},{y:.2f})", fill="none")
    group.extend(parts)
    return group


def text(words: str, x: float, y: float, *, bold: bool = False, size: float = FONT_SIZE) -> Element:
    """Starting at `x`, on the baseline `y`."""
    font = {"font-family": style.FONT, "font-size": f"{size:.4g}px"}
    if bold:
        font["font-weight"] = "bold"
    element = Element("text", font, x=f"{x:.2f}", y=f"{y:.2f}", fill=style.INK)
    element.text = "".join(letter if letter.isprintable() else " " for letter in words)
    return element
