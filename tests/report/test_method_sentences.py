from ordiflow.pipeline.config.steps import Step
from ordiflow.report.sections.steps import derived_sentence, step_pieces

STEPS = [
    (
        {"keep_samples": {"site": ["a", "b"], "pH": {"min": 4.25}}},
        "site is a or b and whose pH is at least 4.25",
    ),
    ({"drop_samples": {"age": {"missing": True}}}, "Samples whose age is missing were removed."),
    ({"drop_samples": ["s1"]}, "The sample named s1 was removed."),
    ({"keep_features": ["g1", "g2"]}, "Only the features named g1 and g2 were kept."),
    ({"drop_features": {"lineage": {"contains": ["mito", "chloro"]}}}, "lineage contains mito or chloro"),
    ({"drop_unmatched": "features"}, "Features without a tip in the tree"),
    ({"min_depth": 12345.0}, "below 12,345 were"),
    ({"min_count": {"above": 1000.0, "in_samples": 2}}, "exceeded 1,000 in at least 2 samples"),
    ({"min_prevalence": 0.125}, "12.5% of the samples"),
    ({"min_prevalence": 3.0}, "at least 3 samples"),
    ({"max_missing": {"share": 0.2, "in_any": "arm"}}, "at most 20% of the samples of some arm"),
    ({"impute": {"method": "knn", "neighbours": 7}}, " 7 "),
    ({"merge_samples": {"by": ["library"], "with": "sum"}}, "with the same library were summed"),
    ({"top_features": 200}, "200 features with the largest totals"),
    ({"top_groups": {"by": "Phylum", "n": 5}}, "5 most abundant groups by Phylum"),
    ({"most_variable": 500}, "500 features with the largest variances"),
    ({"rarefy": 1000}, "to 1,000 counts"),
    ({"aggregate": "Genus"}, "summed by Genus"),
    ({"from_samples": ["Al", "pH"]}, "Al and pH"),
    ({"remove_effect": {"of": ["batch"], "keep": ["dose"]}}, "batch was subtracted, protecting that of dose"),
    (
        {"transform": ["clr"], "pseudocount": 0.5},
        "unless stated). The pseudocount was 0.5.",
    ),
]


def test_every_step_of_the_config_has_a_sentence_with_its_values():
    assert {key for step, _ in STEPS for key in step} == set(Step.model_fields)
    for step, phrase in STEPS:
        assert phrase in " ".join(text for text, _ in step_pieces([step]))


def test_derived_columns():
    assert derived_sentence("logAl", {"from": "Al", "transform": "log"}).endswith("natural logarithm of Al.")
    assert derived_sentence("acid", {"from": "pH", "max": 5.5}).endswith("whether pH is at most 5.5.")
    assert derived_sentence("gut", {"from": "site", "in": ["colon"]}).endswith("whether site is colon.")
