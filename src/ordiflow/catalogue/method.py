"""What a row of the catalogue declares. Code names "module:function" under ordiflow, imported on use."""

from collections.abc import Mapping
from dataclasses import KW_ONLY, dataclass, field
from pkgutil import resolve_name
from typing import Annotated, Any, Literal, TypeVar

from annotated_types import Ge, Gt

Count = Annotated[int, Ge(1)]
Positive = Annotated[float, Gt(0)]
REQUIRED: Any = ...
# How many subsamples a `rarefy` of a distance or a measure averages, unless it says.
RAREFACTIONS = 100


@dataclass(frozen=True)
class Option:
    """A key of the config, passed to the method's function under the same name."""

    type: Any
    default: Any
    help: str


@dataclass(frozen=True)
class Cost:
    """What a job should ask of a scheduler."""

    # How many samples × samples matrices it holds at once. Condensed distances are half of one.
    matrices: float = 0
    seconds_per_pair: float = 4e-6
    # It fills in the zeros of a sparse table.
    dense: bool = False
    # It cannot work on the stored distances, so its matrices must fit in memory.
    holds_squares: bool = False


@dataclass(frozen=True)
class Method:
    name: str
    # As it reads within a sentence: "Bray–Curtis dissimilarity".
    title: str
    # Called as function(*inputs, **uses, **options).
    function: str
    # What it is, in one sentence fit for a paper's Methods.
    summary: str
    # The call that gives the same numbers in R.
    in_r: str = ""
    # Keys in reports/references.bib.
    references: tuple[str, ...] = ()
    _: KW_ONLY
    # The config key that names its input, or several to choose among: table(s), distance(s), ordination(s).
    inputs: tuple[str, ...] = ("table",)
    # What else of the study it is given, and so depends on: see `Stored.run` in pipeline/analyses.py.
    uses: tuple[str, ...] = ()
    options: Mapping[str, Option] = field(default_factory=dict)
    # It refuses negative values and empty samples.
    needs_abundances: bool = False
    takes_categories: bool = False
    takes_gaps: bool = False
    # Raises for a `Request` what the function would, before any job runs. A test's returns its terms.
    check: str = ""
    # The NAME.tsv files beside result.json: those it always writes, and those that data or options decide.
    writes: tuple[str, ...] = ()
    may_write: tuple[str, ...] = ()
    cost: Cost = Cost()
    # A module whose functions replace parts of the usual report: see report/parts.py.
    report: str = ""
    # The names of the figures that it adds there.
    draws: tuple[str, ...] = ()

    def load(self) -> Any:
        return code(self.function)


@dataclass(frozen=True, kw_only=True)
class DistanceMethod(Method):
    needs_abundances: bool = True
    check: str = "distances.compute:check_distance"
    may_write: tuple[str, ...] = ("distances",)
    cost: Cost = Cost(matrices=0.5)
    # Given the table, it raises if this distance is undefined there, and returns any findings.
    pitfalls: str = ""
    # Its mean over tables whose samples all have one total is its value for those tables side by side.
    pools_draws: bool = False


@dataclass(frozen=True, kw_only=True)
class MeasureMethod(Method):
    """Of a table, its function returns each sample's value. Of distances, it pairs the samples."""

    needs_abundances: bool = True
    check: str = "measures.compute:check_measure"
    writes: tuple[str, ...] = ("values",)
    # Given the table, it raises if this measure would mislead there.
    requires: str = ""
    # A deeper sample of the same community has more of it.
    grows_with_depth: bool = False


@dataclass(frozen=True)
class Traits:
    """How to read an ordination. Charts, diagnostics and sentences go by these, never by its name."""

    # principal: eigenvectors, each with its share. fitted: with shares, but chosen otherwise.
    # turnover: in standard deviations of it. ranks: only the order of distances counts. plain: no claim.
    axes: Literal["principal", "fitted", "turnover", "ranks", "plain"] = "plain"
    # Features are directions, chi-square profiles, peaks of abundance, or weighted averages of the samples.
    features: Literal["loadings", "profiles", "optima", "averages"] = "averages"
    # The first axes are combinations of the metadata.
    constrained: bool = False
    # The axes were chosen to predict a column, so they follow it even in noise, and no test may use them.
    supervised: bool = False

    @property
    def has_shares(self) -> bool:
        return self.axes in ("principal", "fitted")

    @property
    def is_free(self) -> bool:
        """The data's own principal axes, as in PCA, CA and PCoA."""
        return self.axes == "principal" and not self.constrained

    @property
    def is_pca(self) -> bool:
        return self.is_free and self.features == "loadings"

    @property
    def is_chi_square(self) -> bool:
        return self.features in ("profiles", "optima")


@dataclass(frozen=True, kw_only=True)
class OrdinationMethod(Method):
    acronym: str
    traits: Traits = Traits()
    # For ordination/engine.py: what the constrained axes and the free ones are called.
    prefixes: tuple[str, str] = ("", "Axis")
    check: str = "ordination.checks:check_ordination"
    writes: tuple[str, ...] = ("samples",)


@dataclass(frozen=True, kw_only=True)
class TestMethod(Method):
    __test__ = False  # not a pytest class

    # What a significant row shows; by default, that the subject (a plural) differ by the term. These two and
    # `share_of` may hold {term}, {inputs}, and any option, as {response}.
    claim: str = ""
    subject: str = "the samples"
    # The symbol of the column `statistic`.
    statistic: str = "F"
    # What the column `r2` is a share of, if the report is to give it.
    share_of: str = ""
    uses: tuple[str, ...] = ("samples", "design", "seed")
    check: str = "inference.checks:check_terms"
    writes: tuple[str, ...] = ("result",)
    cost: Cost = Cost(matrices=0.5)


@dataclass(frozen=True, kw_only=True)
class ClusteringMethod(Method):
    # tree(distances, most) returns a `Hierarchy`; or else partitions(distances, ks, starts, rng), labels.
    tree: str = ""
    partitions: str = ""
    # It works on coordinates, so a distance is replaced by that between its principal coordinates.
    euclidean: bool = False
    # figures(space, labels, medoids, tree) returns its own figures for result.json.
    figures: str = ""
    # The method to suggest where this one cuts across real gaps.
    instead: str = "kmeans"
    inputs: tuple[str, ...] = ("distance", "ordination")
    uses: tuple[str, ...] = ("method", "table", "samples", "design", "seed")
    check: str = "clustering.checks:check_clustering"
    writes: tuple[str, ...] = ("labels", "validity", "clusters")
    may_write: tuple[str, ...] = ("agreement", "markers", "dendrogram")
    cost: Cost = Cost(matrices=2, holds_squares=True)


Row = TypeVar("Row", bound=Method)


def by_name(*methods: Row) -> dict[str, Row]:
    return {method.name: method for method in methods}


def code(name: str) -> Any:
    return resolve_name(f"ordiflow.{name}")
