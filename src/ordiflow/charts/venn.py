"""A Venn diagram of two to four sets, with a number in each region. Areas mean nothing."""

from collections.abc import Mapping, Sequence

import altair as alt
import numpy as np

from ordiflow.charts import style
from ordiflow.charts.labels import Points
from ordiflow.charts.names import shorten
from ordiflow.charts.palettes import qualitative
from ordiflow.charts.room import Room

# In a box 1 wide, from its top left. For each set: its ellipse's centre, radii and tilt, and where its name
# is centred. Four circles cannot make all fifteen regions.
_SETS = {
    2: [(0.36, 0.36, 0.26, 0.26, 0, 0.27, 0.055), (0.64, 0.36, 0.26, 0.26, 0, 0.73, 0.055)],
    3: [
        (0.37, 0.33, 0.24, 0.24, 0, 0.28, 0.05),
        (0.63, 0.33, 0.24, 0.24, 0, 0.72, 0.05),
        (0.5, 0.555, 0.24, 0.24, 0, 0.5, 0.835),
    ],
    4: [
        (0.389, 0.503, 0.45, 0.184, 38, 0.12, 0.05),
        (0.518, 0.417, 0.45, 0.184, 38, 0.37, 0.05),
        (0.482, 0.417, 0.45, 0.184, -38, 0.63, 0.05),
        (0.611, 0.503, 0.45, 0.184, -38, 0.88, 0.05),
    ],
}
_HEIGHTS = {2: 0.72, 3: 0.93, 4: 0.9}
_TURN = np.linspace(0, 2 * np.pi, 121)


def venn(names: Sequence[str], texts: Mapping[tuple[str, ...], str], rest: str, room: Room) -> alt.LayerChart:
    """`texts` are keyed by the sets that a region is in, and `rest` is for what lies in none."""
    sets, tall = np.array(_SETS[len(names)]), _HEIGHTS[len(names)]
    width = min(room.width, (room.height or np.inf) / tall)
    shift = (room.width - width) / 2

    def chart(points: Points, **fields: object) -> alt.Chart:
        return style.chart(x=points[:, 0] * width + shift, y=points[:, 1] * width, **fields)

    outlines = [_outline(each) for each in sets]
    layers = [
        chart(outline)
        .mark_line(order=False, stroke=ink, strokeWidth=1.2, fill=ink, fillOpacity=0.13)
        .encode(*style.IN_PIXELS)
        for outline, ink in zip(outlines, qualitative(len(names)), strict=True)
    ]
    middles = _middles(sets, np.vstack(outlines), [[name in some for name in names] for some in texts])
    own = alt.ExprRef("datum.ink")
    for points, words, look in (
        (middles, list(texts.values()), {}),
        (sets[:, 5:], shorten(names, 12 if len(names) > 3 else 18), {"fontWeight": "bold", "color": own}),
        (np.array([[0.98, tall - 0.035]]), [rest], {"align": "right"}),
    ):
        marks = chart(points, text=words, ink=qualitative(len(words))).mark_text(
            baseline="middle", fontSize=11, **look
        )
        layers.append(marks.encode(*style.IN_PIXELS, text="text:N"))
    box = np.array([[0, 0], [1, 0], [1, tall], [0, tall], [0, 0]])
    layers.append(
        chart(box).mark_line(order=False, color=style.MUTED, strokeWidth=0.75).encode(*style.IN_PIXELS)
    )
    return alt.LayerChart(layer=layers, width=room.width, height=width * tall)


def _rotation(degrees: float) -> Points:
    cos, sin = np.cos(np.radians(degrees)), np.sin(np.radians(degrees))
    return np.array([[cos, sin], [-sin, cos]])


def _outline(ellipse: Points) -> Points:
    upright = np.column_stack([np.cos(_TURN), np.sin(_TURN)]) * ellipse[2:4]
    return np.asarray(ellipse[:2] + upright @ _rotation(ellipse[4]))


def _middles(sets: Points, outlines: Points, regions: list[list[bool]]) -> Points:
    """In each region, the point that leaves most room for a short line of text."""
    from scipy.spatial import KDTree

    grid = np.mgrid[0:1:201j, 0:1:201j].reshape(2, -1).T
    inside = [
        np.square((grid - each[:2]) @ _rotation(each[4]).T / each[2:4]).sum(axis=1) < 1 for each in sets
    ]
    clearance = KDTree(outlines * [0.6, 1]).query(grid * [0.6, 1])[0].round(9)
    return np.array(
        [grid[np.argmax(clearance * (np.transpose(inside) == each).all(axis=1))] for each in regions]
    )
