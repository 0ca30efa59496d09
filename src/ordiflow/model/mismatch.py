"""Why two lists of ids that should agree do not."""

import re
from collections.abc import Callable, Iterable
from unicodedata import normalize

from ordiflow.model.errors import some

_COMPARED_BY_PARTS = 200


def _as_in_r(name: str) -> str:
    return re.sub(r"^X(?=[\d._])", "", re.sub(r"[^\w.]", ".", name))


def _as_number(name: str) -> str:
    try:
        return repr(float(name))
    except ValueError:
        return re.sub(r"(?<!\d)0+(?=\d)", "", name)


def _punctuation(name: str) -> str:
    return re.sub(r"[\W_]+", "", name)


# Each cause, with what makes the two spellings equal. The first that explains an id is the one told.
_CAUSES: dict[str, Callable[[str], str]] = {
    "they differ in upper and lower case": str.casefold,
    "they differ in spaces, visible or not": lambda name: re.sub(r"[\s\u200b-\u200f\ufeff]", "", name),
    "leading zeros were lost, or ids were read as numbers (format them as text)": _as_number,
    "R puts an X before a leading digit and dots for dashes and spaces (use check.names = FALSE)": _as_in_r,
    "they differ in dashes, dots, spaces or underscores": _punctuation,
    "one side has a version suffix": lambda name: re.sub(r"(?<=\d{6})\.\d+$", "", name),
    "they differ in case, punctuation or leading zeros": lambda name: _punctuation(
        _as_number(_as_in_r(name))
    ).casefold(),
}


def explain_mismatch(ids_here: Iterable[str], ids_there: Iterable[str]) -> str:
    """Sentences that show a few unmatched ids from each side, and the likely cause if there is one."""
    here, there = dict.fromkeys(ids_here), dict.fromkeys(ids_there)
    lost = [name for name in here if name not in there]
    spare = [name for name in there if name not in here]
    if not lost:
        return ""
    if not spare:
        return f"Not found: {some(lost)}."
    return f"Not found: {some(lost)}; left over on the other side: {some(spare)}.{_cause(lost, spare)}"


def _cause(lost: list[str], spare: list[str]) -> str:
    for cause, plain in _CAUSES.items():
        spellings = {plain(name): name for name in spare}
        for name in lost:
            if (other := spellings.get(plain(name))) is not None:
                return f" '{name}' looks like '{other}': {cause}."
    for name in lost[:_COMPARED_BY_PARTS]:
        for other in spare[:_COMPARED_BY_PARTS]:
            if _holds_as_word(name, other) or _holds_as_word(other, name):
                return f" '{name}' looks like '{other}': one side has a prefix or a suffix."
    return ""


def spelt_alike(names: Iterable[str]) -> list[str]:
    """Names that differ from another only in case, spaces or a final full stop, as slips of typing do."""
    spellings: dict[str, list[str]] = {}
    for name in names:
        plain = "".join(normalize("NFKC", name).casefold().split()).rstrip(".")
        # Genotypes such as Aa and aa are meant to differ in case.
        spellings.setdefault(plain if len(plain) > 2 else name, []).append(name)
    return [name for group in spellings.values() if len(group) > 1 for name in group]


def _holds_as_word(whole: str, part: str) -> bool:
    """Whether `part` stands in `whole` between punctuation or its ends, as S1 in run/S1.bam but not S10."""
    return part in whole and bool(re.search(rf"(?<![^\W_]){re.escape(part)}(?![^\W_])", whole))
