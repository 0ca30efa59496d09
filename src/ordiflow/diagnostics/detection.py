"""Missing values: where they are, and what they go with."""

from collections.abc import Iterator

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from ordiflow.diagnostics.associations import associations, is_close_link, p_of
from ordiflow.model.detection import Detection
from ordiflow.model.errors import some
from ordiflow.model.findings import Finding, Level
from ordiflow.model.inference import ALPHA
from ordiflow.model.study import Study
from ordiflow.model.table import Floats, Table
from ordiflow.transforms.cells import zero_share
from ordiflow.transforms.normalise import medians

# Fewer features than this are traits, each in its own unit, and not the readings of one instrument.
MANY_FEATURES = 20
_MANY_ZEROS = 0.05
# Numbers detected that differ by less than this factor explain nothing.
_UNEVEN = 1.2
_TELLING = 2


def detection(read: Study, cleaned: Study) -> Detection | None:
    """None for a table that lacks nothing, and for abundances, whose zeros are absences."""
    table = read.table
    if not (table.has_gaps or _has_telling_zeros(table)):
        return None
    members = cleaned.members or {name: (name,) for name in cleaned.table.samples}
    new_names = pd.Series({old: new for new, olds in members.items() for old in olds})
    table = table.take(~table.samples.isin(read.unmatched) | table.samples.isin(new_names.index))
    values = table.dense() if read.table.has_gaps else np.where(table.dense() == 0, np.nan, table.dense())
    known, kept = ~np.isnan(values), table.samples.isin(new_names.index)
    counts = known.sum(axis=1)
    samples = {"detected": counts, "kept": kept, "failed": _failed(counts, kept)}
    features = pd.DataFrame(
        {
            "missing": (~known[kept]).mean(axis=0),
            "level": medians(values[kept], axis=0),
            "kept": table.features.isin(cleaned.table.features),
        },
        index=table.features.rename("feature"),
    )
    places = pd.DataFrame({"detected": counts[kept], "pattern": _pattern(known[kept])}, table.samples[kept])
    telling = _telling(known[kept], places["pattern"].to_numpy())
    marks = pd.DataFrame(known[kept][:, telling], places.index, table.features[telling])
    return Detection(
        pd.DataFrame(samples, index=table.samples.rename("sample")),
        features,
        places.groupby(new_names).mean(),
        marks.groupby(new_names).mean(),
        float(features["missing"][features["kept"]].mean()),
        not read.table.has_gaps,
        None if table.levels else _with_level(features.dropna()),
    )


def _has_telling_zeros(table: Table) -> bool:
    is_intensities = table.kind == "measurements" and table.shape[1] >= MANY_FEATURES and not table.levels
    return is_intensities and table.lowest == 0 and not table.is_sparse and zero_share(table) >= _MANY_ZEROS


def _failed(counts: NDArray[np.intp], kept: NDArray[np.bool_]) -> NDArray[np.bool_]:
    """Under half of the usual number, and three robust standard deviations below it."""
    usual = np.median(counts[kept])
    logs = np.log1p(counts) - np.log1p(usual)
    is_far = logs < -3 * 1.4826 * np.median(np.abs(logs[kept]))
    return np.asarray((usual >= MANY_FEATURES) & (counts < usual / 2) & is_far)


def _pattern(known: NDArray[np.bool_]) -> Floats:
    """The first principal axis of which features a sample has, apart from how many."""
    from scipy.linalg import eigh

    centred = known[:, known.any(axis=0) & ~known.all(axis=0)].astype(float)
    if min(centred.shape) < 2:
        return np.zeros(len(known))
    centred -= centred.mean(axis=0)
    centred -= centred.mean(axis=1, keepdims=True)
    is_wide = len(centred) <= centred.shape[1]
    products = centred @ centred.T if is_wide else centred.T @ centred
    size, vector = eigh(products, subset_by_index=[len(products) - 1] * 2)
    axis = vector[:, 0] if is_wide else centred @ vector[:, 0]
    return np.asarray(axis * (size[0] > 1e-9))


def _telling(known: NDArray[np.bool_], pattern: Floats) -> NDArray[np.intp]:
    """The features whose gaps follow the pattern best, in either direction."""
    weights = (pattern @ known).round(9)
    order = np.argsort(weights, kind="stable")
    return np.concatenate([order[weights[order] < 0][:_TELLING], order[weights[order] > 0][-_TELLING:]])


def _with_level(features: pd.DataFrame) -> tuple[float, float] | None:
    if len(features) < MANY_FEATURES or (features[["level", "missing"]].nunique() < 2).any():
        return None
    rho = float(features["level"].rank().corr(features["missing"].rank()))
    return rho, p_of(rho, len(features))


def failed_runs(found: Detection) -> Iterator[Finding]:
    samples = found.samples
    others = samples["detected"][samples["kept"] & ~samples["failed"]]
    for is_kept, failed in samples[samples["failed"]].groupby("kept"):
        low, high = failed["detected"].agg(["min", "max"])
        one = len(failed) == 1
        verdict = (
            "It looks like a failed run." if one else "They look like failed runs, unless they are blanks."
        )
        message = (
            f"{some(failed.index, 8)} {'has' if one else 'have'} values for only "
            f"{low:,}{f' to {high:,}' if high > low else ''} features, where the other samples have "
            f"{others.min():,} to {others.max():,}. {verdict} "
        )
        level: Level = "warning" if is_kept else "note"
        advice = f"Leave {'it' if one else 'them'} out with `drop_samples`, at the start of `clean`."
        message += advice if is_kept else f"{'It was' if one else 'They were'} left out."
        yield Finding("failed_run", level, message, tuple(failed.index))


def missing_by_column(
    found: Detection, samples: pd.DataFrame, units: NDArray[np.intp] | None, least: float = 0
) -> Iterator[tuple[str, Finding]]:
    """Columns that go with how many features a sample has, or with which: beyond chance, and by `least`."""
    places = found.cleaned.loc[samples.index]
    links = associations(places.assign(detected=places["detected"].rank()), samples, units)
    for name, link in [] if links is None else links.iterrows():
        if link["detected"] > max(link["limit"], least):
            by_level = _by_level(places["detected"], samples[name])
            what = f"The number of missing values differs with '{name}' ({by_level})"
        elif link["pattern"] > max(link["limit"], least):
            what = f"The features that are missing differ with '{name}'"
        else:
            continue
        message = (
            f"{what}. That may be real, as when a feature is absent from one group, or a batch effect. "
            "Either way, the results can rest on how the gaps were treated: compare with the "
            "complete features alone (`max_missing: 0`)."
        )
        level: Level = "warning" if found.kept_share >= _MANY_ZEROS else "note"
        yield name, Finding("missing_by_group", level, message, (name,))


def _by_level(detected: pd.Series, column: pd.Series) -> str:
    if column.dtype != "category":
        rho = detected.corr(column, method="spearman")
        return f"Spearman's ρ = {rho:.2f} with the number detected".replace("-", "−")
    usual = detected.groupby(column, observed=True).median().sort_values(kind="stable")
    low, high = (f"{usual.iloc[end]:,.0f} in '{usual.index[end]}'" for end in (0, -1))
    return f"the median number of features detected runs from {low} to {high}"


def detection_effect(found: Detection, scores: pd.DataFrame) -> Iterator[Finding]:
    """One of the first two axes that follows the number of features detected."""
    detected, scores = found.cleaned["detected"].reindex(scores.index), scores.iloc[:, :2]
    if not detected.max() >= _UNEVEN * detected.min():
        return
    correlations = scores.loc[:, scores.std() > 0].corrwith(detected).dropna()
    if correlations.empty:
        return
    r = correlations[axis := correlations.abs().idxmax()]
    figures = f"|r| = {abs(r):.2f}; samples have {detected.min():,.0f} to {detected.max():,.0f}"
    if is_close_link(r, len(scores)):
        remedy = "set `zero_is_missing: true`, " * found.of_zeros
        message = (
            f"{axis} follows the number of features detected ({figures}), so it may show the quality of "
            f"the runs more than biology. To check, {remedy}leave out failed runs, keep fewer gaps with "
            "`max_missing`, and normalise (`median`, `pqn`)."
        )
        yield Finding("detection_effect", "warning", message, (axis,))
    elif is_close_link(r, len(scores), alpha=ALPHA):
        message = (
            f"{axis} may follow the number of features detected ({figures}). With {len(scores)} samples, "
            "this could be chance. If it is real, it can come from biology or from the quality of the runs."
        )
        yield Finding("detection_effect", "note", message, (axis,))
