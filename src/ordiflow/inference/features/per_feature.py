"""Each feature against a formula, with effects, intervals and false discovery rates."""

from dataclasses import dataclass, field, replace

import numpy as np
import pandas as pd

from ordiflow.catalogue.transforms import transforms_in
from ordiflow.formula import Model, Term, is_category, model
from ordiflow.inference.cautions import cautions
from ordiflow.inference.checks import check_terms
from ordiflow.inference.effects import Fit, contrasts_of, term_of
from ordiflow.inference.engine import Row
from ordiflow.inference.features.compositions import FEWEST_FEATURES, Depth, without_shift
from ordiflow.inference.features.discoveries import ranked, stacked, tally, terms_table
from ordiflow.inference.features.moderation import Moderated
from ordiflow.inference.hypotheses import SATURATED, Hypothesis
from ordiflow.inference.inputs import NO_DESIGN, Missing, refuse_removed_effects, set_up
from ordiflow.inference.plans import TermOrder, hypotheses, require_replicates
from ordiflow.model.design import Design
from ordiflow.model.errors import InputError, require_choice
from ordiflow.model.findings import Finding
from ordiflow.model.inference import ALPHA, TestResult
from ordiflow.model.request import Request
from ordiflow.model.table import Floats, Table, TableLike, as_table
from ordiflow.transforms.apply import remake

_FEATURES = ("feature", "term", "effect", "statistic", "p", "q", "low", "high", "contrast", "f2", "stratum")
_EFFECTS = ("feature", "term", "contrast", "effect", "low", "high", "stratum")
# How many features of each term keep their values, for the figures.
_LEADING = 30
_NO_NOISE = "no feature varies among its replicates"


def per_feature(
    table: TableLike,
    samples: pd.DataFrame,
    formula: str,
    *,
    terms: TermOrder = "marginal",
    permutations: int | None = None,
    seed: int = 1,
    design: Design = NO_DESIGN,
    missing: Missing = "error",
) -> TestResult:
    """Find the features that follow each term of a formula.

    Parameters
    ----------
    table
        Measurements, or abundances after `transform`. Give the Table that `transform` returns and not its
        frame, since the corrections for blooms and for depth need to know how it was made.
    samples
        The metadata, with the sample ids as its index.
    formula
        Its columns, joined by + * : / and parentheses.
    terms
        Adjust each term for all terms that do not contain it ("marginal"), or for those before it.
    permutations
        Has no effect. p comes from the F distribution, since no number of them gives a q fine enough.
    seed
        For the simulation that checks the moderation, and for thinning counts to equal depth.
    design
        The units and blocks that the test must respect.
    missing
        "drop_samples" leaves out the samples that lack a value of a term.

    Returns
    -------
    TestResult
        `.features` has a row for each feature and term, the clearest first, with `effect`, its interval from
        `low` to `high`, `p` and `q`. `.effects` has every level's effect, and `.table` counts them.

    Example
    -------
    >>> of.per_feature(of.transform(table, "log1p"), samples, "Management + A1").features.head()
    """
    require_choice("terms", terms, TermOrder)
    table = _transformed(table)
    refuse_removed_effects(table.history)
    setup = set_up([table.samples], samples, formula, design, missing, seed=seed)
    fitted = model(formula, setup.samples)
    planned = hypotheses(fitted.terms, setup.layout, terms)
    require_replicates(planned, formula)
    table = table.take(setup.positions(table.samples))
    table = replace(table, values=table.dense())
    tested = [_test(hypothesis, fitted, table, seed) for hypothesis in planned]
    rows = terms_table(each.row for each in tested).assign(permuted="", smallest_p=0.0)
    rows = rows.join(pd.DataFrame([each.row for each in tested], columns=["shift", "thinned_to"]))
    transforms = [step.name for step in transforms_in(table.history)]
    return TestResult(
        "per_feature",
        {"formula": formula, "terms": terms, "transforms": transforms, "seed": seed, **vars(design)},
        rows,
        {"samples": len(setup.ids), "features": table.shape[1]},
        excluded=setup.excluded,
        findings=(*cautions(setup, fitted, planned, rows), *(f for each in tested for f in each.findings)),
        features=stacked((each.features for each in tested), *_FEATURES),
        effects=stacked((each.effects for each in tested), *_EFFECTS),
        leading=stacked((each.leading for each in tested), "term", "stratum", "feature", "sample", "value"),
    )


def check(request: Request) -> pd.DataFrame:
    assert request.table is not None
    _transformed(request.table)
    return check_terms(request)


@dataclass(frozen=True, eq=False)
class _Tested:
    row: Row
    findings: tuple[Finding, ...] = ()
    features: pd.DataFrame = field(default_factory=pd.DataFrame)
    effects: pd.DataFrame = field(default_factory=pd.DataFrame)
    leading: pd.DataFrame = field(default_factory=pd.DataFrame)


def _test(hypothesis: Hypothesis, fitted: Model, table: Table, seed: int) -> _Tested:
    row, given = hypothesis.description(), Fit(hypothesis, table.dense())
    if hypothesis.obstacle or given.df_residual < 1:
        return _Tested(row | {"note": hypothesis.obstacle or SATURATED})
    term = term_of(hypothesis, fitted.terms)
    values, corrections, findings = _comparable(hypothesis, term, fitted.data, table, seed)
    fit = given if values is given.responses else Fit(hypothesis, values)
    varies = np.all([(each.responses != each.responses[0]).any(axis=0) for each in {given, fit}], axis=0)
    fit = fit if varies.all() else Fit(hypothesis, values[:, varies])
    if not fit.is_noisy.any():
        return _Tested(row | {"note": _NO_NOISE})
    names, contrasts = contrasts_of(hypothesis, fitted.terms)
    moderated = Moderated(fit, seed)
    found = moderated.effects(contrasts)
    f2, p = _spread_out(np.array(moderated.test()), varies)
    estimates, low, high = _spread_out(np.array([found.estimates, *found.interval]), varies)
    explained, left = _sums_of_squares(given)
    with np.errstate(divide="ignore", invalid="ignore"):
        f = np.where(varies, explained / left, np.nan) * hypothesis.df_residual / hypothesis.df
        row["statistic"] = explained.sum() / left.sum() * hypothesis.df_residual / hypothesis.df
    common = {"feature": table.features, "term": term.label, "stratum": hypothesis.stratum.name}
    effects = [
        pd.DataFrame(common | {"contrast": name, "effect": each[0], "low": each[1], "high": each[2]})
        for name, *each in zip(names, estimates, low, high, strict=True)
    ]
    effects = pd.concat(effects, ignore_index=True)[list(_EFFECTS)]
    largest = np.nan_to_num(np.abs(estimates), nan=-1).argmax(axis=0) * len(p) + np.arange(len(p))
    features = ranked(effects.take(largest).assign(statistic=f, p=p, f2=f2))[list(_FEATURES)]
    row |= tally(features) | corrections | {"r2": _share_of_total(given)}
    leading = _leading_values(features, replace(table, values=values))
    return _Tested(row, findings, features, effects, leading)


def _leading_values(features: pd.DataFrame, table: Table) -> pd.DataFrame:
    """Each sample's. Discoveries come first, and contrasts take turns so that no level gets all rows."""
    features = features[: features["p"].count()]
    turns = features.groupby("contrast").cumcount().where(features["q"] <= ALPHA, len(features))
    first = features.take(np.argsort(turns, kind="stable")[:_LEADING])[["term", "stratum", "feature"]]
    values = table.dense()[:, table.features.get_indexer(first["feature"])]
    long = first.take(np.repeat(np.arange(len(first)), len(values)))
    return long.assign(sample=np.tile(table.samples, len(first)), value=values.T.ravel())


def _comparable(
    hypothesis: Hypothesis, term: Term, samples: pd.DataFrame, table: Table, seed: int
) -> tuple[Floats, Row, tuple[Finding, ...]]:
    """The values without what depth and blooms do to this term, and what was done."""
    values, steps, done = table.dense(), transforms_in(table.history), {}
    findings: tuple[Finding, ...] = ()
    if table.recipe and (counts := table.recipe.start).is_counts:
        counts = counts.take(counts.samples.get_indexer(table.samples))
        relative = [step for step in steps if step.needs_abundances]
        depth = Depth(hypothesis, term, counts, any(step.log_base for step in relative), seed)
        if counts.sample_totals().all() and depth.follows_term():
            shares = depth.shares()
            evidence = _by_level(samples[list(term.columns)], counts.sample_totals(), shares)
            finding = _depth_differs(term.label, shares.min(), bool(relative))
            findings = (replace(finding, tables=(evidence,)),)
            if relative:
                values, done["thinned_to"] = remake(table, depth.thinned(shares)), shares.min()
    if steps and steps[-1].centres_samples and table.shape[1] >= FEWEST_FEATURES:
        values, shifts = without_shift(hypothesis, term, values)
        done["shift"] = shifts[np.abs(shifts).argmax()]
    return values, done, findings


def _by_level(columns: pd.DataFrame, totals: Floats, shares: Floats) -> tuple[str, pd.DataFrame]:
    """A caption and its table. Numbers are cut into quarters."""
    groups = [
        column if is_category(column) else pd.qcut(column, 4, duplicates="drop")
        for _, column in columns.items()
    ]
    frame = pd.DataFrame({"Total count, median": totals, "Share to keep, median": shares}, columns.index)
    table = frame.groupby(groups, observed=True).median().rename(index=str).reset_index()
    return "Total counts, and the share of them to keep for typical features to be equally common.", table


def _depth_differs(term: str, share: float, is_thinned: bool) -> Finding:
    if is_thinned:
        message = (
            f"Most features have lower counts in some samples, and this goes with '{term}'. Those samples "
            "have fewer reads, or a few features take many of their reads. Rare features would seem to "
            "change for that alone, so for this term the other samples were thinned at random. Each kept at "
            f"least {share:.1%} of its reads."
        )
    else:
        message = (
            f"The samples' total counts differ up to {1 / share:.1f}-fold with '{term}', and the transform "
            "leaves that in. If the totals are depths of sequencing, features will seem to change for that "
            "alone: use `transform: clr` or `log_cpm`."
        )
    return Finding("depth_by_group", "note" if is_thinned else "warning", message, (term,), kind="tests")


def _sums_of_squares(fit: Fit) -> tuple[Floats, Floats]:
    """Each feature's ordinary ones, of the term and the residual: blocks do not enter them."""
    hypothesis = fit.hypothesis
    if hypothesis.inner or hypothesis.within_blocks[2] is not hypothesis.full:
        points = hypothesis.stratum.rows(fit.responses)
        left = np.square(points - hypothesis.full @ (hypothesis.full.T @ points)).sum(axis=0)
    else:
        points, left = fit.points, fit.mean_square * fit.df_residual
    return np.square(hypothesis.tested.T @ points).sum(axis=0), left


def _share_of_total(fit: Fit) -> float:
    """Of the samples' sum of squares over all features, whatever the term's stratum."""
    samples = fit.hypothesis.layout.samples
    is_whole = fit.hypothesis.stratum is samples and not samples.shuffler.cells.any()
    centred = fit.points if is_whole else samples.rows(fit.responses)
    return float(np.square(fit.hypothesis.among_samples().T @ centred).sum() / np.vdot(centred, centred))


def _spread_out(values: Floats, kept: np.ndarray) -> Floats:
    """With NaN for the features that were not kept."""
    result = np.full((*values.shape[:-1], len(kept)), np.nan)
    result[..., kept] = values
    return result


def _transformed(given: TableLike) -> Table:
    """A DataFrame does not say what it holds, so it is taken for abundances only if it looks like them."""
    table = as_table(given)
    table.require_numbers("per_feature")
    if table.kind != "abundances" or transforms_in(table.history):
        return table
    totals = table.sample_totals()
    if isinstance(given, Table) or table.is_counts or np.allclose(totals, totals[0]):
        raise InputError(
            f"{table.source}: per_feature needs a transform for abundances, since raw values follow each "
            "sample's total and a few large ones would decide. Give `transform: clr` for taxa, `log_cpm` for "
            "genes, or `log1p` for counts in plots of one size. If these are measurements, read the table "
            "with `kind: measurements`."
        )
    return table
