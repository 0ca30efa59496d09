"""The distances between samples, as a heat map. The report has one where a figure's panel asks for it."""

import numpy as np
import pandas as pd

from ordiflow.catalogue.clusterings import CLUSTERINGS
from ordiflow.charts.heatmap import heat_map
from ordiflow.charts.names import is_continuous
from ordiflow.charts.room import Room
from ordiflow.model.results import StudyResults
from ordiflow.report import words
from ordiflow.report.document import Block, Figure
from ordiflow.report.titles import distance_title, table_title


def distance_blocks(results: StudyResults, name: str) -> list[Block]:
    return [_heat_map(results, name, Room(340))]


def _heat_map(results: StudyResults, name: str, room: Room) -> Figure:
    found, plot = results.distance_maps[name], results.plot
    samples, distance = found.dendrogram.leaves, distance_title(results, name)
    columns = [column for column in dict.fromkeys([*plot.color, plot.shape]) if column is not None]
    metadata = results.samples.loc[samples, columns]
    entry = results.settings["distances"][name]
    source = "" if "file" in entry else f" in {table_title(entry, found.history)}"
    caption = (
        f"The {distance} between each two of the {words.count(len(samples), 'sample')}{source}. Darker "
        f"is more alike. The dendrogram, which orders them, is from {CLUSTERINGS[found.linkage].title}."
    )
    if columns:
        caption += f" The {words.plural(len(columns), 'bar shows', 'bars show')} {words.listing(columns)}."
    if later := [name for name in columns if not is_continuous(metadata[name])][1:]:
        caption += (
            f" To tell the bars apart, some colours of {words.listing(later)} may differ from other figures."
        )
    firsts, sizes = samples[found.starts].rename("sample"), np.diff(found.starts, append=len(samples))
    about = metadata.set_axis(firsts) if sizes.max() == 1 else pd.DataFrame({"samples": sizes}, firsts)
    if sizes.max() > 1:
        caption += f" Each cell is the mean over up to {sizes.max():,} neighbouring samples on each side."
    return Figure(
        "distances",
        name,
        "heatmap",
        heat_map(found, metadata, words.capital(distance), room),
        pd.concat([about, pd.DataFrame(found.means, firsts, list(firsts))], axis=1),
        caption,
        f"Heat map of the {distance} between {words.count(len(samples), 'sample')}, under their dendrogram.",
        redraw=lambda room: _heat_map(results, name, room),
    )
