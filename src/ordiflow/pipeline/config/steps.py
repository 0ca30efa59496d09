"""The config's cleaning steps and derived columns."""

from typing import Annotated, Any, Literal, Self

from annotated_types import Ge, Le
from pydantic import AfterValidator, Discriminator, Tag, model_validator

from ordiflow.catalogue.method import Count, Positive
from ordiflow.catalogue.transforms import IMPUTATIONS, TRANSFORMS
from ordiflow.model.columns import Column, FeatureColumn
from ordiflow.model.errors import require_known
from ordiflow.pipeline.config.fields import (
    Columns,
    Strict,
    Text,
    Texts,
    optional,
    required,
    under,
)


def _check_transforms(names: list[str]) -> list[str]:
    for name in names:
        require_known(name, TRANSFORMS, f"there is no transform '{name}'.")
    return names


def _shape(value: Any) -> str:
    return "[values]" if isinstance(value, list | str) else "[mapping]"


Transforms = Annotated[Texts, AfterValidator(_check_transforms)]


class Condition(Strict):
    contains: Texts | None = optional("Any of these texts, in any case.")
    min: float | None = optional("At least this.")
    max: float | None = optional("At most this.")
    missing: bool | None = optional("Whether the value is missing.")


Selector = Annotated[
    Annotated[Texts, Tag("[values]")] | Annotated[Condition, Tag("[mapping]")], Discriminator(_shape)
]
_Ids = Annotated[Texts, Tag("[values]")]
Samples = Annotated[_Ids | Annotated[dict[Column, Selector], Tag("[mapping]")], Discriminator(_shape)]
Features = Annotated[_Ids | Annotated[dict[FeatureColumn, Selector], Tag("[mapping]")], Discriminator(_shape)]


class Derived(Condition):
    # Not a `Column`: deriving an age class does not disclose the ages.
    from_: Text = required("The column that it is made from.", alias="from")
    in_: Texts | None = optional("yes for these values, otherwise no.", alias="in")
    transform: Literal["log", "log1p", "sqrt", "standardize"] | None = optional(
        "A function of a numeric column."
    )
    within: Texts | None = optional(
        "Columns in whose levels its labels start again. Their values are put in front."
    )


class MinCount(Strict):
    above: Annotated[float, Ge(0)] = required("A value greater than this…")
    in_samples: Count = optional("…in at least this many samples.", 1)


class TopGroups(Strict):
    by: FeatureColumn = required("A column of the feature metadata.")
    n: Count = required("How many of its groups to keep, by total.")


class RemoveEffect(Strict):
    of: Columns = required("The columns whose effect is removed.")
    keep: Columns | None = optional("The columns whose effect is protected.")


class MergeSamples(Strict):
    by: Columns = required("The column whose values name the merged samples.", min_length=1)
    with_: Literal["sum", "mean"] | None = optional(
        "By default abundances are summed, and measurements averaged.", alias="with"
    )


Share = Annotated[float, Ge(0), Le(1)]


class MaxMissing(Strict):
    share: Share = required("The share of a feature's values that may be missing, from 0 to 1.")
    in_any: Column | None = optional("It is enough if one group of this column meets it.")


class Impute(Strict):
    method: Literal[*IMPUTATIONS] = required("How the gaps are filled in.")  # type: ignore[valid-type]
    neighbours: Count | None = optional("For knn: how many samples are averaged; 5 by default.")
    axes: Count | None = optional("For pca: how many axes are fitted; 2 by default.")


class Step(Strict):
    keep_samples: Samples | None = optional("Ids, or conditions on metadata columns.")
    drop_samples: Samples | None = optional("Ids, or conditions on metadata columns.")
    keep_features: Features | None = optional("Ids, or conditions on feature metadata.")
    drop_features: Features | None = optional("Ids, or conditions on feature metadata.")
    drop_unmatched: Literal["samples", "features"] | None = optional(
        "Drop samples that the metadata lacks, or features that the tree lacks."
    )
    merge_samples: MergeSamples | None = optional(
        "Make one sample of those that share a value. Only under `clean`."
    )
    min_depth: Annotated[float, Ge(0)] | None = optional("Keep samples with this total or more.")
    min_count: MinCount | None = optional("Keep features that are abundant in enough samples.")
    min_prevalence: Positive | None = optional(
        "Keep features present in this share of the samples (below 1), or this many."
    )
    max_missing: Annotated[MaxMissing, under("share", Share | MaxMissing)] | None = optional(
        "Keep features that lack at most this share of their values."
    )
    impute: Annotated[Impute, under("method", Text | Impute)] | None = optional(
        "Fill in the missing values: half_minimum, median, knn or pca."
    )
    top_features: Count | None = optional("Keep this many features, by total.")
    top_groups: TopGroups | None = optional("Keep the features of the largest groups.")
    most_variable: Count | None = optional("Keep this many features, by variance.")
    rarefy: Count | None = optional("Draw this many counts from each sample.")
    aggregate: FeatureColumn | None = optional("Sum the features by this rank or column.")
    from_samples: Columns | None = optional("Make the table from these metadata columns.")
    remove_effect: RemoveEffect | None = optional("Subtract a batch effect, for plots only.")
    transform: Transforms | None = optional("Transforms, applied left to right.")
    pseudocount: Positive | None = optional("Beside `transform`, for clr.")

    @model_validator(mode="after")
    def _one_step(self) -> Self:
        names = sorted(self.model_fields_set - ({"pseudocount"} if self.transform else set()))
        if len(names) > 1:
            raise ValueError(
                f"{' and '.join(names)} are one item, so they have no order. Give each its own '-'."
            )
        if names in ([], ["pseudocount"]):
            raise ValueError("a step is a name with a value, such as '- min_depth: 1000'.")
        return self


def _keeps_samples(step: Step) -> Step:
    if step.merge_samples:
        raise ValueError(
            "merge_samples makes new samples, and a study's tables all describe the same ones. Move it to "
            "`clean`; to analyse both, make a second study, which `<<` can copy from the first."
        )
    return step


TableStep = Annotated[Step, AfterValidator(_keeps_samples)]
