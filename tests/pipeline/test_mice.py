"""A published microbiome study, finished from one config."""

import pytest
import yaml
from projects import Project
from reference import ROOT, SHARED, needs_shared


@pytest.mark.slow
@needs_shared
def test_the_mice_config(tmp_path):
    (tmp_path / "mice").symlink_to(SHARED / "papers" / "mice")
    config = yaml.safe_load((ROOT / "examples" / "mice.yaml").read_text()) | {"formats": []}
    for study in config["studies"].values():
        study["diagnostics"] = {"resample": False}
    (tmp_path / "config.yaml").write_text(yaml.safe_dump(config, sort_keys=False))
    project = Project(tmp_path)
    project.run()

    published, ours = (
        project.table(f"baseline/tests/source/{name}.tsv") for name in ("sensitivity", "result")
    )
    assert list(published["r2"]) == pytest.approx([0.5547353, 0.3457831], abs=1e-7)
    assert list(ours["r2"]) == pytest.approx(list(published["r2"]), abs=0.005)
    assert ours.loc["vendor", ["stratum", "df_residual"]].tolist() == ["between unique_cage", 17]
    assert (project.table("baseline/tests/otus/features.tsv")["q"] <= 0.05).any()
    assert len(project.table("baseline/tests/source/within_between.tsv"))

    for name in "source", "richness", "shannon":
        assert (project.table(f"mice/tests/{name}/result.tsv").loc[["vendor", "day"], "p"] <= 0.05).all()
    drift, left_out = (
        project.table("mice/measures/drift/values.tsv")["value"],
        project.table("mice/excluded.tsv"),
    )
    lacking = left_out.index[left_out["reason"].str.contains("in measure 'drift'")]
    assert len({*drift.index, *lacking}) == len(drift) + len(lacking) == 404
    assert drift["S11D0E2"] == project.table("mice/distances/theta/distances.tsv").at["S11D0E2", "S11Dn1E2"]
    assert len(project.table("days.levels/tests.tsv")) == 11
    assert (tmp_path / "results/mice/figures/custom/overview/figure.pdf").stat().st_size
