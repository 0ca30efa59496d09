"""A Methods section for a paper, from what ran. Each method is explained once, however often it is used."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import Any

from ordiflow.catalogue.distances import DISTANCES
from ordiflow.catalogue.kinds import ANALYSES
from ordiflow.catalogue.measures import MEASURES
from ordiflow.catalogue.method import Method
from ordiflow.catalogue.transforms import TRANSFORMS, transforms_in
from ordiflow.model.results import StudyResults
from ordiflow.report import words
from ordiflow.report.document import Block, Cited, References, Section
from ordiflow.report.parts import part
from ordiflow.report.sections import diagnostics
from ordiflow.report.sections.clusters import how_chosen
from ordiflow.report.sections.losses import in_analyses, in_cleaning, on_reading
from ordiflow.report.sections.measures import how_measured, how_rarefied
from ordiflow.report.sections.space import space_methods
from ordiflow.report.sections.steps import Piece, derived_sentence, explanation, step_pieces, transform_pieces
from ordiflow.report.sections.tests import EXPLANATIONS, how_tested

_ROOTS = {
    "kept_tips": "Branch lengths were counted from the common ancestor of the table's features.",
    "full_tree": "Branch lengths were counted from the root of the whole tree.",
}
_CENTRING = {"features": "centred by feature", "samples": "centred by sample", "none": "not centred"}
_EXPLANATIONS = [
    *(explanation(row.summary) for rows in (TRANSFORMS, DISTANCES, MEASURES) for row in rows.values()),
    *map(explanation, EXPLANATIONS),
]


def methods_blocks(results: StudyResults) -> list[Block]:
    paragraphs = [
        _preparation(results),
        _distances(results),
        _measures(results),
        space_methods(results),
        *_analyses(results, "ordinations", how_fitted),
        diagnostics.methods(results),
        *_analyses(results, "tests", how_tested),
        *_analyses(results, "clusterings", lambda results, name: how_chosen(results.clusterings[name])),
        _software(results),
    ]
    given: set[str] = set()
    cited = [_paragraph((_once(text, given), keys) for text, keys in pieces) for pieces in paragraphs]
    return [*(each for each in cited if each.pieces), Section("References", [References()], "references")]


def _once(text: str, given: set[str]) -> str:
    """Without the explanations that were `given` before."""
    for each in _EXPLANATIONS:
        text = text.replace(each, ".") if each in given else text
    given.update(each for each in _EXPLANATIONS if each in text)
    return text


def _paragraph(sentences: Iterable[Piece]) -> Cited:
    """Each sentence's citations go before its full stop."""
    pieces: list[Piece] = []
    for text, keys in sentences:
        if keys and text.endswith("."):
            pieces += [(text[:-1], keys), (". ", ())]
        elif text:
            pieces.append((f"{text} " if text.endswith(".") else text, keys))
    return Cited(pieces)


def _plain(*sentences: str) -> Iterator[Piece]:
    return ((sentence, ()) for sentence in sentences)


def _preparation(results: StudyResults) -> Iterator[Piece]:
    settings, read, clean = results.settings, results.input, results.clean
    size = words.size(read.samples, read.features)
    if "split_by" in settings:
        yield from _plain(
            f"Each level of {settings['split_by']} was analysed separately. This one had {size}."
        )
    else:
        yield from _plain(f"The data comprised {size}.")
    yield from _plain(*(each.fact for each in results.findings if each.code == "layer"), *on_reading(results))
    if settings.get("table", {}).get("zero_is_missing"):
        yield from _plain("Zeros were treated as missing values.")
    yield from _plain(*(derived_sentence(*derived) for derived in settings["derive"].items()))
    yield from step_pieces(settings["clean"])
    yield from _plain(*in_cleaning(results))
    if (read.samples, read.features) != (clean.samples, clean.features):
        yield from _plain(f"This left {words.size(clean.samples, clean.features)}.")
    for name, table in results.tables.items():
        size = words.size(table.samples, table.features)
        yield from _plain(f"The table “{name}” ({size}) was made from the cleaned table as follows.")
        yield from step_pieces(settings["tables"][name])
    yield from _plain(*in_analyses(results, tables=False))


def _distances(results: StudyResults) -> Iterator[Piece]:
    for name, entry in results.settings["distances"].items():
        if "file" in entry:
            yield from _plain(f"The distances “{name}” were supplied as a matrix.")
            continue
        method, parameters = DISTANCES[entry["method"]], results.distances[name]
        source = f"{words.capital(_on(results, entry, 'in'))}, samples" if method.inputs else "Samples"
        yield f"{source} were compared by the {method.title}", method.references
        yield from _plain(explanation(method.summary))
        yield from _transforms(entry)
        yield from how_rarefied(parameters)
        if "root" in parameters:
            yield from _plain(_ROOTS[parameters["root"]])
        for key in "alpha", "pseudocount":
            if key in method.options:
                yield from _plain(f"The {key} was {parameters[key]:g}.")
    if any(finding.code == "unrooted_tree" for finding in results.findings):
        yield from _plain("The tree was rooted at its midpoint before it was pruned.")


def _measures(results: StudyResults) -> Iterator[Piece]:
    for name, found in results.measures.items():
        method, entry = MEASURES[found.method], results.settings["measures"][name]
        label = "" if name == method.name else f" (“{name}”)"
        source = words.capital(_on(results, entry, "from"))
        yield f"{source} we computed each sample's {method.title}{label}", method.references
        root = _ROOTS.get(found.parameters.get("root", ""), "")
        yield from _plain(explanation(method.summary), how_measured(found), root)
        yield from _transforms(entry)
        yield from how_rarefied(found.parameters)


def _transforms(entry: Mapping[str, Any]) -> Iterator[Piece]:
    for place, (text, keys) in enumerate(transform_pieces(entry)):
        yield (f"Beforehand, {text[0].lower()}{text[1:]}" if place == 0 else text), keys


def _on(results: StudyResults, entry: Mapping[str, Any], preposition: str) -> str:
    """What an analysis was given, with its preposition."""
    if distances := _inputs(entry, "distance"):
        return f"{preposition} {words.listing(_distance_title(results, name) for name in distances)}"
    if ordinations := _inputs(entry, "ordination"):
        names = words.listing(f"“{name}”" for name in ordinations)
        return f"{preposition} the {words.plural(len(ordinations), 'ordination')} {names}"
    if "tables" in entry:
        return f"{preposition} the tables {words.listing(f'“{name}”' for name in entry['tables'])}"
    if "response" in entry and "formula" in entry:
        return f"{preposition} {entry['response']}"
    return f"{preposition} the " + (f"table “{entry['table']}”" if "table" in entry else "cleaned table")


def _distance_title(results: StudyResults, name: str) -> str:
    distances = results.settings["distances"]
    if "file" in distances[name]:
        return f"the distances “{name}”"
    method = distances[name]["method"]
    alike = sum(entry.get("method") == method for entry in distances.values())
    return f"the {DISTANCES[method].title}" + (f" “{name}”" if alike > 1 else "")


def _analyses(
    results: StudyResults,
    kind: str,
    particulars: Callable[[StudyResults, str], str | Iterable[Piece]],
) -> Iterable[list[Piece]]:
    """A paragraph for each method."""
    entries = results.settings[kind]
    methods = [entry["method"] for entry in entries.values()]
    paragraphs: dict[str, list[Piece]] = {}
    latest: dict[str, object] = {}
    for name, entry in entries.items():
        key = entry["method"]
        is_unclear = methods.count(key) > 1 or (name != key and _is_used(results, kind, name))
        label = f" (analysis “{name}”)" if is_unclear and entry.get("response") != name else ""
        target = f"{_on(results, entry, 'to')}{label}."
        said = part("methods", particulars, results, kind, name)
        details = list(_plain(said) if isinstance(said, str) else said)
        if key not in paragraphs:
            paragraphs[key] = [*_introduction(ANALYSES[kind][key], target, _transforms(entry)), *details]
        elif (details, entry.get("transform"), entry.get("pseudocount")) == latest[key]:
            paragraphs[key].append((f"The same was done {target.replace('to', 'with', 1)}", ()))
        else:
            paragraphs[key] += [(f"The same method was applied {target}", ()), *_transforms(entry), *details]
        latest[key] = details, entry.get("transform"), entry.get("pseudocount")
    return paragraphs.values()


def _introduction(method: Method, target: str, transforms: Iterable[Piece]) -> list[Piece]:
    if method.summary.lower().startswith(method.title.lower()):
        return [(method.summary, method.references), (f"It was applied {target}", ()), *transforms]
    title = f"the {method.title}" if "test" in method.title.split() else method.title
    return [(f"We applied {title}", method.references), (f" {target}", ()), *transforms, (method.summary, ())]


def _is_used(results: StudyResults, kind: str, name: str) -> bool:
    """Whether a later paragraph names it."""
    later = [*results.settings["tests"].values(), *results.settings["clusterings"].values()]
    return kind == "ordinations" and any(name in _inputs(entry, "ordination") for entry in later)


def _inputs(entry: Mapping[str, Any], key: str) -> list[str]:
    return [entry[key]] if key in entry else list(entry.get(f"{key}s", []))


def how_fitted(results: StudyResults, name: str) -> Iterator[Piece]:
    used = {key: value for key, value in results.ordinations[name].parameters.items() if value is not None}
    used = {**results.settings["ordinations"][name], **used}
    if "center" in used or used.get("scale"):
        steps = transforms_in(results.ordinations[name].history)
        further = " further" * any(step.centres_features for step in steps)
        scaled = "scaled to unit variance" if used.get("scale") else f"not scaled{further}"
        yield from _plain(f"Values were {_CENTRING[used.get('center', 'features')]} and {scaled}.")
    if "formula" in used and results.ordinations[name].statistics.get("selected") != []:
        partial = f", after removing the effect of {used['condition']}" if "condition" in used else ""
        yield from _plain(f"The constraints were {used['formula']}{partial}.")
    if "starts" in used:
        dimensions = words.count(used["dimensions"], "dimension")
        starts = words.count(used["starts"], "random start")
        yield from _plain(f"It was fitted in {dimensions} from {starts}.")
    if "correction" in used:
        correction = used["correction"]
        keys = ("lingoes1971",) if correction == "lingoes" else ("cailliez1983",)
        yield f"Negative eigenvalues were removed by the {correction.title()} correction.", keys
    for key, what in ("features_per_axis", "number of features on each axis"), ("penalty", "lasso penalty"):
        if key in used:
            values = used[key] if isinstance(used[key], list | tuple) else [used[key]]
            yield from _plain(f"The {what} was {words.listing(f'{value:g}' for value in values)}.")


def _software(results: StudyResults) -> Iterator[Piece]:
    version, seed = results.provenance.versions["ordiflow"], results.provenance.seed
    yield (
        f"Analyses were run with random seed {seed} in ordiflow {version}, which uses Snakemake",
        ("molder2021",),
    )
    yield ", NumPy", ("harris2020",)
    yield " and SciPy.", ("virtanen2020",)
