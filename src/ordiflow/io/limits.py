"""Sizes beyond which input is refused, well above those of real studies."""

from ordiflow.model.errors import InputError

LIMITS = {
    "samples": 100_000,
    "features": 5_000_000,
    "tree nodes": 10_000_000,
    "unpacked bytes": 4 * 2**30,
}


def check_limit(name: str, what: str, count: int) -> None:
    if count > LIMITS[what]:
        raise InputError(
            f"{name}: has more than the limit of {LIMITS[what]:,} {what}. Split it, or filter it first."
        )


def check_shape(name: str, samples: int, features: int) -> None:
    check_limit(name, "samples", samples)
    check_limit(name, "features", features)
