"""Cleaning steps as the sentences of a Methods section."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any, TypeAlias

from ordiflow.catalogue.transforms import IMPUTATIONS, TRANSFORMS
from ordiflow.report import words

# Text, and the works that it cites.
Piece: TypeAlias = tuple[str, tuple[str, ...]]


def step_pieces(steps: Sequence[Mapping[str, Any]]) -> Iterator[Piece]:
    for step in steps:
        if "transform" in step:
            yield from transform_pieces(step)
        elif "impute" in step:
            method = IMPUTATIONS[step["impute"]["method"]]
            defaults = {name: option.default for name, option in method.options.items()}
            yield method.summary.format(**defaults | step["impute"]), method.references
        else:
            yield from ((_sentence(name, value), ()) for name, value in step.items())


def transform_pieces(settings: Mapping[str, Any]) -> Iterator[Piece]:
    """For a step or an analysis that may have `transform` and `pseudocount`."""
    for name in settings.get("transform", []):
        method = TRANSFORMS[name]
        if method.references:  # It is known by its name.
            yield f"We used the {method.title}", method.references
        yield explanation(method.summary) if method.references else method.summary, ()
        if "pseudocount" in method.options and "pseudocount" in settings:
            yield f"The pseudocount was {settings['pseudocount']:g}.", ()


def explanation(summary: str) -> str:
    """To follow a method's name."""
    return f": {summary[0].lower()}{summary[1:]}"


def derived_sentence(name: str, definition: Mapping[str, Any]) -> str:
    source = definition["from"]
    if "within" in definition:
        return f"The variable {name} names each {source} within its {words.listing(definition['within'])}."
    if "transform" in definition:
        return f"The variable {name} is the {TRANSFORMS[definition['transform']].title} of {source}."
    return f"The variable {name} says whether {source} {_condition(definition.get('in', definition))}."


def _sentence(step: str, value: Any) -> str:
    match step:
        case "keep_samples" | "keep_features":
            return f"Only {_selection(step.removeprefix('keep_'), value)} kept."
        case "drop_samples" | "drop_features":
            return f"{words.capital(_selection(step.removeprefix('drop_'), value))} removed."
        case "drop_unmatched":
            lacking = "metadata" if value == "samples" else "a tip in the tree"
            return f"{words.capital(value)} without {lacking} were removed."
        case "merge_samples":
            how = {"sum": "summed", "mean": "averaged"}.get(value.get("with"), "merged")
            return f"Samples with the same {words.listing(value['by'])} were {how}."
        case "min_depth":
            return f"Samples with a total below {_exact(value)} were removed."
        case "min_count":
            samples = words.count(value.get("in_samples", 1), "sample")
            return f"Features were kept if they exceeded {_exact(value['above'])} in at least {samples}."
        case "min_prevalence":
            least = f"{100 * value:g}% of the samples" if value < 1 else words.count(round(value), "sample")
            return f"Features were kept if present in at least {least}."
        case "max_missing":
            where = f" of some {value['in_any']}" if "in_any" in value else ""
            return (
                f"Features were kept if missing in at most {100 * value['share']:g}% of the samples{where}."
            )
        case "top_features":
            return f"The {value:,} features with the largest totals were kept."
        case "top_groups":
            return f"The features of the {value['n']} most abundant groups by {value['by']} were kept."
        case "most_variable":
            return f"The {value:,} features with the largest variances were kept."
        case "rarefy":
            return f"Each sample was rarefied once to {value:,} counts; those with fewer were removed."
        case "aggregate":
            return f"Features were summed by {value}."
        case "from_samples":
            return f"The variables were {words.listing(value)}, from the sample metadata."
        case "remove_effect":
            kept = f", protecting that of {words.listing(value['keep'])}" if value.get("keep") else ""
            return (
                f"For display only, the linear effect of {words.listing(value['of'])} was subtracted{kept}."
            )
    raise ValueError(f"the step {step} has no sentence")


def _selection(kind: str, selection: Any) -> str:
    if isinstance(selection, Mapping):
        conditions = (f"{column} {_condition(selector)}" for column, selector in selection.items())
        return f"{kind} whose {' and whose '.join(conditions)} were"
    one = len(selection) == 1
    return f"the {kind[:-1] if one else kind} named {words.names(selection, 10)} {'was' if one else 'were'}"


def _condition(selector: Any) -> str:
    if not isinstance(selector, Mapping):
        return f"is {words.listing(selector, 10, 'or')}"
    parts = []
    if "contains" in selector:
        parts.append(f"contains {words.listing(selector['contains'], conjunction='or')}")
    if "min" in selector:
        parts.append(f"is at least {_exact(selector['min'])}")
    if "max" in selector:
        parts.append(f"is at most {_exact(selector['max'])}")
    if "missing" in selector:
        parts.append("is missing" if selector["missing"] else "is known")
    return " and ".join(parts)


def _exact(threshold: float) -> str:
    return f"{threshold:,.12g}"
