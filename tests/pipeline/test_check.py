import jsonschema
import pytest
import yaml
from projects import MEADOWS, Project
from reference import ROOT

from ordiflow.pipeline.config.schema import json_schema
from ordiflow.pipeline.config.text import read_text
from ordiflow.pipeline.config.validate import validate

BRAY = "    distances:\n      bray: {method: bray}\n"


def problems(tmp_path, config, data="dune"):
    result = Project.of(tmp_path, config, data).check()
    assert result.exit_code == 2, result.output
    assert not (tmp_path / "results").exists()
    return result.stderr


@pytest.mark.parametrize(
    ("lines", "expected"),
    [
        ("    ordination: {}\n", ["line 7", "unknown key 'ordination'", "Did you mean 'ordinations'?"]),
        ("    table: other.tsv\n", ["line 7", "'table' is repeated from line 4"]),
        ("    ordinations: {a: {method: pca, scal: true}}\n", ["ordinations.a.scal", "'scale'"]),
        ("    ordinations: {a: {method: pcaa}}\n", ["no ordination 'pcaa'", "'pca'"]),
        ("    ordinations: {a: {method: pca, axes: two}}\n", ["whole number", "'two'"]),
        ("    ordinations: {a: {method: pcoa}}\n", ["'distance' is missing"]),
        ("    ordinations: {a: {method: pcoa, distance: brey}}\n" + BRAY, ["no 'brey'", "'bray'"]),
        ("    ordinations: {../a: {method: pca}}\n", ["a name becomes a folder"]),
        ("    ordinations: {'a; rm x': {method: pca}}\n", ["a name becomes a folder"]),
        ("    ordinations: {a: {method: pca}, A: {method: ca}}\n", ["one folder"]),
        ("    ordinations: {a: {method: ca, transform: standardize}}\n", ["table.tsv", "0 or more"]),
        ("    ordinations: {a: {method: rda, formula: Managment}}\n", ["'Management'"]),
        ("    distances: {a: {method: jaccard}}\n", ["jaccard_binary", "jaccard_quantitative"]),
        ("    distances: {a: {method: unifrac_unweighted}}\n", ["tree"]),
        ("    distances: {a: {file: absent.tsv}}\n", ["absent.tsv"]),
        ("    clean: [{min_depth: 5, top_features: 3}]\n", ["clean[1]", "its own '-'"]),
        ("    clean: [{min_depth: 1,000}]\n", ["'000' has no value", "without commas"]),
        ("    plot: {labels: [1, 99], palette: {SF: red}}\n", ["no sample '99'", "has the level 'SF'"]),
        ("    plot:\n      palette:\n        SF: #ff0000\n", ["line 8", "a # starts a comment"]),
        (
            "    ordinations: {a: {method: pca}}\n"
            "    figures: {f: {panels: [{ordination: a, isolate: {Management: SFF, use: x}}]}}\n",
            ["panels[1].isolate", "no sample has 'SFF' in 'Management'", "no column 'use'"],
        ),
        ("    figures: {f: {panels: [{ordination: a, zoom: {x: [2, 1], y: [0, 1]}}]}}\n", ["smaller end"]),
        ("    plot: {features: [Poaprat]}\n", ["plot.features", "`highlight` takes their names"]),
        ("    ordinations: {a: {method: pca, axes: 2, plot: {flip: 3}}}\n", ["a.plot.flip", "no axis 3"]),
        ("    figures: {f: {panels: [{color: Use}]}}\n", ["figures.f.panels[1]", "what the panel shows"]),
        ("    figures: {f: {width: 85mm, panels: [{distance: bray}]}}\n" + BRAY, ["a number", "'85mm'"]),
        (
            "    figures: {f: {panels: [{distance: brey, annotate: use, facet: Usage}]}}\n" + BRAY,
            ["'bray'", "no 'use' under `tests`", "panels[1].facet", "'Use'"],
        ),
        (
            "    figures: {f: {panels: [{distance: bray, figure: hetmap}, {figure: dta/overview/depth}]}}\n"
            + BRAY,
            ["panels[1]", "Did you mean 'heatmap'?", "panels[2]", "Did you mean 'data'?"],
        ),
        ("    distnces:\n", ["'distances'"]),
        ("    distances:\n      bray:\n", ["distances.bray", "keys and values"]),
        ("    clean: [{min_dept: 3}]\n    plot: {color: zip}\n", ["'min_depth'", "'zip'"]),
        ("    tree: t.nwk\n    ordinations: {a: {method: pcoa, distance: zz}}\n", ["'t.nwk'", "'zz'"]),
        ("    clean: [{min_depth: 5000}]\n", ["min_depth"]),
        ("    clean: [{keep_samples: {A1: {minimum: 3}}}]\n", ["unknown key 'minimum'"]),
        ("    plot: {color: management}\n", ["plot.color", "'Management'"]),
        ("    plot: {highlight: [Poapratt]}\n", ["'Poaprat'"]),
        ("    notes: notes.md\n", ["no file 'notes.md'"]),
        ("    plot: {color: [a\n", ["not valid YAML"]),
        ("    clusterings: {a: {method: pam}}\n", ["`distance` or `ordination`"]),
        ("    clusterings: {a: {method: pam, distance: bray, k: 21}}\n" + BRAY, ["21", "20"]),
        ("  DUNE: {table: table.tsv, samples: samples.tsv}\n", ["another study"]),
        ("  empty: {samples: samples.tsv}\n", ["needs a `table`"]),
    ],
)
def test_a_fault_is_named_with_its_place_and_fix(tmp_path, lines, expected):
    message = problems(tmp_path, MEADOWS + lines)
    assert "config.yaml" in message
    for words in expected:
        assert words in message


def test_every_problem_is_listed_at_once_and_only_once(tmp_path):
    message = problems(
        tmp_path,
        "sead: 1\n"
        + MEADOWS
        + """\
    distances: {bray: {method: bray}, bad: {method: brey}}
    ordinations: {follows: {method: pcoa, distance: bad}}
    tests: {t: {method: permanova, distance: bray, formula: Nothing}}
    plot: {colour: Use, shape: Nowhere}
  other: {table: absent.tsv}
""",
    )
    assert message.startswith("6 problems")
    for word in "sead", "brey", "Nothing", "colour", "Nowhere", "absent.tsv":
        assert word in message


def test_a_test_refuses_a_table_with_an_effect_removed(tmp_path):
    config = """\
    tables: {flat: [{transform: log1p}, {remove_effect: {of: Use}}]}
    distances: {d: {method: euclidean, table: flat}}
    tests: {t: {method: permanova, distance: d, formula: Management}}
"""
    assert "the removed term in the formula" in problems(tmp_path, MEADOWS + config)


def test_repeated_measures_stop_the_check_until_the_unit_is_named(tmp_path):
    config = MEADOWS.replace("    design: {unit: false}\n", "") + BRAY
    config += "    tests: {t: {method: permanova, distance: bray, formula: treatment}}\n"
    message = problems(tmp_path, config, "repeated-measures")
    assert "unit: subject" in message
    assert "unit: false" in message


def test_an_input_inside_the_studys_results_is_refused(tmp_path):
    project = Project.of(tmp_path, MEADOWS.replace("table.tsv", "results/dune/table.tsv"))
    (tmp_path / "results" / "dune").mkdir(parents=True)
    (tmp_path / "table.tsv").rename(tmp_path / "results" / "dune" / "table.tsv")
    assert "where results are written" in project.check().stderr


def test_the_plan_gives_each_terms_type_and_degrees_of_freedom(tmp_path):
    config = (
        MEADOWS + BRAY + "    tests: {t: {method: permanova, distance: bray, formula: Management + A1}}\n"
    )
    output = Project.of(tmp_path, config).check().stdout
    assert "20 samples × 30 features" in output
    assert "Management: category, 3 df" in output
    assert "A1: number, 1 df" in output


def test_values_stay_as_typed_and_anchors_reuse_a_study(tmp_path):
    (tmp_path / "config.yaml").write_text("""\
studies:
  001: &base
    table: a.tsv
    factors: {group: [no, 1.10, 001, NA, null], batch: []}
    clean:
      - drop_samples: {genotype: null}
    tree: null
    tests:
    split_by: site
  other: {<<: *base, split_by: day}
""")
    text = read_text(tmp_path / "config.yaml")
    studies = validate(text)["studies"]
    assert text.problems == []
    assert studies["001"]["factors"] == {"group": ["no", "1.10", "001", "NA", "null"], "batch": []}
    assert studies["001"]["clean"] == [{"drop_samples": {"genotype": ["null"]}}]
    assert "tree" not in studies["001"]
    assert studies["other"] == studies["001"] | {"split_by": "day", "named": studies["other"]["named"]}


@pytest.mark.parametrize("config", ["config.yaml", "examples/parathyroid.yaml"])
def test_editors_accept_the_examples_and_reject_a_typo(config):
    example = yaml.safe_load((ROOT / config).read_text())
    jsonschema.validate(example, json_schema())
    with pytest.raises(jsonschema.ValidationError):
        jsonschema.validate(example | {"sead": 1}, json_schema())


def test_a_level_that_cleaning_drops_by_name_gets_no_study(tmp_path):
    config = MEADOWS + "    split_by: Use\n    clean: [{drop_samples: {Use: Pasture}}]\n"
    output = Project.of(tmp_path, config).check().stdout
    assert "dune-Hayfield" in output
    assert "dune-Pasture" not in output


def test_a_fault_of_the_design_is_told_once(tmp_path):
    tests = "    tests: {a: {method: permanova, distance: bray, formula: A1}}\n"
    config = MEADOWS.replace("unit: false", "unit: [Management, Uze]") + BRAY + tests
    assert problems(tmp_path, config).count("Uze") == 1
