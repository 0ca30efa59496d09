"""What a report says of missing values."""

from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
from scipy.stats import spearmanr

import ordiflow as of
from ordiflow.diagnostics.detection import detection_effect, missing_by_column
from ordiflow.diagnostics.overview import overview
from ordiflow.model.plot import Plot
from ordiflow.model.results import Size
from ordiflow.report.sections.missing import by_group, missing_blocks
from ordiflow.report.titles import table_title

FILLED = [{"transform": "log2"}, {"impute": "half_minimum"}]


def intensities(seed=1, samples=12, features=200, loading=0.1):
    """Logarithms; below 19 they go undetected."""
    rng = np.random.default_rng(seed)
    logs = rng.normal(20, 2, features) + rng.normal(size=(samples, features))
    logs += rng.normal(0, loading, (samples, 1))
    return pd.DataFrame(logs, [f"s{i}" for i in range(samples)], [f"p{i}" for i in range(features)])


def described(logs, steps=FILLED, **options):
    metadata = pd.DataFrame({"group": np.resize(["a", "b"], len(logs))}, logs.index)
    read = of.read((2**logs).where(logs >= 19, 0), metadata, **(options or {"zero_is_missing": True}))
    study = of.clean(read, steps)
    return study, overview(study, read)


def section(study, seen, findings=()):
    results = SimpleNamespace(
        overview=seen, samples=study.samples, findings=findings, plot=Plot(color=("group",)), merged={}
    )
    results.settings, results.excluded = {"clean": [], "tables": {}}, study.excluded
    results.input = Size(len(seen.detection.samples), 0, 0)
    paragraph, by_sample, folded = missing_blocks(results)
    figures = [by_sample, *folded.blocks]
    assert all(figure.chart.to_dict() for figure in figures)
    return paragraph.text, figures


@pytest.mark.parametrize(
    ("steps", "options"), [(FILLED, {}), ([{"transform": "log1p"}], {"kind": "measurements"})]
)
def test_a_failed_run_is_named_and_so_is_its_axis(steps, options):
    logs = intensities()
    logs.loc["s3"] -= 4
    study, seen = described(logs, steps, **options)
    (finding,) = seen.findings
    assert (finding.code, finding.level, finding.subjects) == ("failed_run", "warning", ("s3",))
    assert f"only {(logs.loc['s3'] >= 19).sum()} features" in finding.message
    assert seen.diversity is None
    (effect,) = detection_effect(seen.detection, of.pca(study.table).samples)
    assert effect.subjects == ("PC1",)
    assert ("zero_is_missing" in effect.message) == bool(options)


def test_a_failed_run_that_was_dropped_is_a_note():
    logs = intensities(samples=50)
    logs.loc["s3"] -= 4
    study, seen = described(logs, [{"drop_samples": ["s3"]}, {"max_missing": 0.2}, *FILLED])
    assert [(finding.level, finding.subjects) for finding in seen.findings] == [("note", ("s3",))]
    gaps = (logs < 19).drop(index="s3")
    assert seen.detection.kept_share == pytest.approx(gaps[study.table.features].mean(axis=None))
    text, (by_sample, _) = section(study, seen)
    assert "no clear sign that what is missing goes with group" in text
    assert "Sample s3 looks like a failed run, and was left out." in text
    assert "failed run" in by_sample.caption


def test_the_evidence_for_gaps_by_group_names_features_that_one_group_lacks():
    logs = intensities()
    logs.iloc[::2, :40], logs.iloc[1::2, :40] = 10, 25
    study, seen = described(logs)
    samples = study.samples.assign(dose=np.arange(12.0))
    results = SimpleNamespace(overview=seen, samples=samples, feature_labels=pd.Series(dtype=object))
    table = by_group(results, "group", "").frame.set_index("group")
    named = table.columns.intersection(logs.columns[:40])
    assert len(named) == 2 and table[named].to_numpy().tolist() == [[0, 0], [6, 6]]
    assert list(by_group(results, "dose", "").frame["dose"]) == ["0 to 2", "3 to 5", "6 to 8", "9 to 11"]


def test_gaps_that_go_with_low_intensity_or_not():
    logs = intensities()
    study, seen = described(logs)
    levels, shares = (2**logs).where(logs >= 19).median(), (logs < 19).mean()
    assert seen.detection.with_level == pytest.approx(spearmanr(levels, shares, nan_policy="omit")[:2])
    assert "below the limit of detection" in section(study, seen)[0]
    at_random = (logs + 20).mask(np.random.default_rng(2).random(logs.shape) < 0.2, 0)
    assert "not clearly missing more often" in section(*described(at_random))[0]


def test_gaps_that_go_with_a_group():
    def found(logs):
        study, seen = described(logs, [])
        return [finding.message for _, finding in missing_by_column(seen.detection, study.samples, None)]

    fewer, others = intensities(), intensities(loading=0) + 1
    fewer.iloc[::2] -= 1
    others.iloc[::2, :20], others.iloc[1::2, :20] = 0, 25
    others.iloc[::2, 20:40], others.iloc[1::2, 20:40] = 25, 0
    assert found(fewer)[0].startswith("The number of missing values differs with 'group'")
    assert found(others)[0].startswith("The features that are missing differ with 'group'")
    assert sum(bool(found(intensities(seed, features=40, loading=0.5))) for seed in range(40)) <= 5


def test_features_that_one_group_lacks_are_told_of_though_cleaning_removed_them():
    logs = intensities() + 20
    logs.iloc[::2, :40] = 0
    study, seen = described(logs, [{"max_missing": 0.2}])
    assert len(list(missing_by_column(seen.detection, study.samples, None))) == 1


@pytest.mark.parametrize(("r", "levels"), [(0.9, ["warning"]), (0.72, ["note"]), (0.6, [])])
def test_weak_evidence_that_an_axis_follows_detection_is_a_note(r, levels):
    steps = np.arange(-5.0, 6)
    curve = steps**2 - 10
    axis = r * steps / steps.std() + np.sqrt(1 - r**2) * curve / curve.std()
    found = SimpleNamespace(cleaned=pd.DataFrame({"detected": 100 + 5 * steps}), of_zeros=False)
    assert [each.level for each in detection_effect(found, pd.DataFrame({"PC1": axis}))] == levels


def test_a_caption_names_imputation_in_its_place():
    study, _ = described(intensities(), [*FILLED, {"transform": "median"}])
    assert "base 2, imputing missing values and median" in table_title({}, study.table.history)


def test_a_few_traits_have_no_failed_runs_and_no_levels():
    logs = intensities(features=5) + 9
    logs.iloc[0, 1:] = 0
    study, seen = described(logs, [])
    assert not seen.findings
    assert seen.advice.family == "distance"
    text, (_, by_feature) = section(study, seen)
    assert "intensity" not in text
    assert by_feature.data["missing"].tolist() == [0, *[1 / 12] * 4]


def test_complete_tables_and_abundances_have_nothing_missing():
    assert described(intensities() + 20)[1].detection is None
    assert described(intensities(), [], kind="abundances")[1].detection is None
