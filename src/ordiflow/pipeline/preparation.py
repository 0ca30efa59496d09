"""From a study's settings to its cleaned tables. Both the check and the workflow's jobs go this way."""

from dataclasses import replace
from itertools import takewhile
from math import fsum
from pathlib import Path

import pandas as pd

from ordiflow.cleaning.derive import derive
from ordiflow.cleaning.split import split
from ordiflow.cleaning.steps import clean, make_table
from ordiflow.io.distances import read_distances
from ordiflow.io.study import read
from ordiflow.model.distances import Distances
from ordiflow.model.errors import InputError, some
from ordiflow.model.flaws import refuse_flawed
from ordiflow.model.ids import id_order
from ordiflow.model.mismatch import explain_mismatch
from ordiflow.model.results import Intake, Size
from ordiflow.model.study import Study
from ordiflow.pipeline import privacy
from ordiflow.pipeline.input_files import distance_sources
from ordiflow.pipeline.settings import Settings, step_seed


def read_levels(settings: Settings, folder: Path) -> dict[str | None, Study]:
    """The study for each level of `split_by`, or else the whole study under None."""
    ids = None if "table" in settings else read_distances(distance_sources(settings)[0], folder).samples
    sources = [_table(settings), *(settings.get(key) for key in ("samples", "features", "tree"))]
    study = _in_id_order(read(*sources, factors=settings["factors"], folder=folder, ids=ids))
    for kind, names in settings["named"]["analysed"].items():
        refuse_flawed(getattr(study, kind), names, as_labels=True)
    study = derive(study, dict(sorted(settings["derive"].items())))
    if "split_by" not in settings:
        return {None: study}
    return dict(split(study, settings["split_by"]).items())


def _table(settings: Settings) -> Settings | None:
    """Reading need not ask about a feature that cleaning drops by its id."""
    steps = [step.get("drop_features") for step in settings["clean"] or []]
    dropped = [name for ids in steps if isinstance(ids, list) for name in ids]
    table: Settings | None = settings.get("table")
    return table and table | {"dropped": dropped}


def cleaned(study: Study, settings: Settings, seed: int) -> Study:
    return clean(study, settings["clean"], seed=step_seed(seed, "prepare"))


def prepare(read: Study, settings: Settings, seed: int) -> tuple[Study, Intake]:
    """The cleaned study, with only the columns that are analysed; and the rest, for the summary alone."""
    from ordiflow.diagnostics.overview import overview

    narrowed = privacy.analysed(read, settings)
    study = cleaned(narrowed, settings, seed)
    before = list(takewhile(lambda step: "rarefy" not in step, settings["clean"]))
    unrarefied = None if before == settings["clean"] else make_table(narrowed, before, name="").table
    described = overview(study, narrowed, unrarefied)
    return study, Intake(_size_in_file(read), privacy.whole_metadata(read, study), described)


def _size_in_file(read: Study) -> Size:
    """With the data that reading dropped: in a part of a split study, all that is not another part's."""
    size, lost = Size.of(read.table), [each for each in read.excluded if each.totals is not None]
    others = set(read.whole["sample"].index.difference(read.table.samples)) if read.whole else set()
    samples, features = (sum(len(e.ids) for e in lost if e.kind == kind) for kind in ("sample", "feature"))
    total = fsum(held for each in lost for name, held in (each.totals or {}).items() if name not in others)
    return Size(size.samples + samples, size.features + features, size.total + total)


def named_table(study: Study, settings: Settings, name: str, seed: int) -> Study:
    return make_table(study, settings["tables"][name], name=name, seed=step_seed(seed, "table", name))


def given_distances(source: Settings, samples: pd.Index, folder: Path) -> Distances:
    distances = read_distances(source, folder)
    positions = distances.samples.get_indexer(samples)
    if (positions < 0).any():
        absent = samples[positions < 0]
        raise InputError(
            f"{source['path']}: it has no distances for the samples {some(absent)}. "
            f"{explain_mismatch(absent, distances.samples)} "
            "Correct the ids, or leave them out with drop_samples."
        )
    return distances.take(positions)


def _in_id_order(study: Study) -> Study:
    """Sorted once here, shuffled files give the same results to the last bit."""
    rows, columns = id_order(study.table.samples), id_order(study.table.features)
    samples, features = study.samples.iloc[rows], study.features.iloc[columns]
    return replace(study, table=study.table.take(rows, columns), samples=samples, features=features)
