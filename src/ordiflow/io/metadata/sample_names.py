"""Samples that are named after files, and the plain names that the metadata have for them."""

import re
from collections import Counter
from collections.abc import Collection, Sequence
from itertools import filterfalse

_EXTENSIONS = (
    r"bam|sam|cram|f(ast)?q|gz|txt|[tc]sv|tab|out|sf|results|genes|htseq|counts?|metaphlan|profile|bracken"
)
_FILE = re.compile(r".*\.(bam|sam|cram|f(ast)?q|gz|txt|[tc]sv|out|sf|counts)", re.IGNORECASE)
_SUFFIXES = re.compile(rf"(\.({_EXTENSIONS}))+$", re.IGNORECASE)
# STAR appends these to the sample's name, often with nothing between.
_STAR = re.compile(r"[._-]?(Aligned\.(sortedByCoord\.|toTranscriptome\.)?|ReadsPerGene\.)out")
_WORD = re.compile(r"[^\W_]+")


def matched_names(ids: list[str], known: Collection[str], are_files: bool) -> dict[str, str]:
    """For each id, the known name that it equals or, if it is a file's, holds as whole words."""
    names = {name: name for name in filter(known.__contains__, ids)}
    files = (name for name in filterfalse(known.__contains__, ids) if are_files or _FILE.fullmatch(name))
    held = {name: found for name in files if (found := _held(name, known))}
    uses = Counter(held.values())
    return names | {name: plain for name, plain in held.items() if uses[plain] == 1 and plain not in names}


def _held(path: str, known: Collection[str]) -> str | None:
    """The longest in the file's own name, or else in its folders."""
    for text in _parts(path)[-1], "/".join(_parts(path)):
        words = list(_WORD.finditer(text))
        spans = {text[first.start() : last.end()] for i, first in enumerate(words) for last in words[i:]}
        if found := sorted((span for span in spans if span in known), key=len, reverse=True):
            return found[0] if len(found) == 1 or len(found[0]) > len(found[1]) else None
    return None


def _parts(path: str) -> list[str]:
    return re.split(r"[/\\]", _STAR.sub("", path))


def plain_names(paths: Sequence[str]) -> list[str]:
    """With no metadata to go by: the files' names, or else their folders', if these tell them apart."""
    parts = [_parts(path) for path in paths]
    for depth in range(1, min(map(len, parts)) + 1):
        names = [_SUFFIXES.sub("", part[-depth]) for part in parts]
        if all(names) and len(set(names)) == len(names):
            return names
    return list(paths)
