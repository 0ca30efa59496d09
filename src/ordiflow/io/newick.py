"""Newick trees, read straight into flat arrays: no depth overflows a stack, and no label is altered."""

import math
import re
from collections import Counter
from typing import NoReturn

import numpy as np
import pandas as pd

from ordiflow.io.limits import check_limit
from ordiflow.io.source import Source
from ordiflow.io.text.lines import read_text
from ordiflow.model.errors import InputError, some
from ordiflow.model.tree import Tree

_GAP = r"(?:\s|\[[^\]]*\])*+"
# A node: the brackets it opens, its label, its length, and the mark that ends it.
_NODE = re.compile(
    rf"""{_GAP} (?P<opened>(?:\({_GAP})*+)
    (?: '(?P<quoted>(?:[^']|'')*+)' | "(?P<double>[^"]*+)" | (?P<bare>[^()\[\],:;]*+) ) {_GAP}
    (?: :{_GAP} (?P<length>[^()\[\],:;\s]*+) {_GAP} )?
    (?P<end>[,);]|\Z)""",
    re.VERBOSE,
)
_LENGTH = re.compile(r"[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d{1,3})?|NaN")
_COMMENT = re.compile(r"\[[^\]]*\]")
_DECLARED = re.compile(r"(?:\s|\[(?!&[RU]\])[^\]]*\])*+\[&([RU])\]", re.IGNORECASE)


def read_tree(source: Source) -> Tree:
    with source.open("Phylogeny") as content:
        text = read_text(source, content)
    if text.lstrip()[:6].upper() == "#NEXUS":
        raise InputError(
            f"{source.name}: is a NEXUS file, and only Newick trees are read. Convert it (in R, "
            "ape::write.tree(ape::read.nexus(old), new)), or export it as Newick."
        )
    if not re.match(rf"{_GAP}\(", text):
        raise InputError(
            f"{source.name}: does not begin with '(', so it is not a Newick tree. "
            "Save it as Newick (in R, ape::write.tree)."
        )
    check_limit(source.name, "tree nodes", text.count(",") + text.count("("))
    parents, lengths, tips = _parse(source.name, text)
    if repeated := [name for name, count in Counter(tips.values()).items() if count > 1]:
        raise InputError(f"{source.name}: these tips occur more than once: {some(repeated)}. Rename them.")
    if "rooted" in source.options:
        rooted = bool(source.options["rooted"])
    elif declared := _DECLARED.match(text):
        rooted = declared[1].upper() == "R"
    else:
        rooted = content.artifact == "Phylogeny[Rooted]" or parents.count(len(parents) - 1) < 3
    nodes = pd.Series(list(tips), index=pd.Index(list(tips.values()), dtype=object), dtype=np.int64)
    return Tree(np.array(parents, dtype=np.int64), np.array(lengths), nodes, rooted, source.name)


def _parse(name: str, text: str) -> tuple[list[int], list[float], dict[int, str]]:
    """Newick ends each node after its children, so nodes are met in postorder."""
    parents: list[int] = []
    lengths: list[float] = []
    tips: dict[int, str] = {}
    families: list[list[int]] = []  # the children met so far in each open bracket
    position, end = 0, ","

    def fail(problem: str) -> NoReturn:
        near = " ".join(text[position : position + 40].split())
        raise InputError(f"{name}, character {position + 1:,} ('{near}'): {problem}.")

    while end in (",", ")"):
        match = _NODE.match(text, position)
        if match is None or (end == ")" and match["opened"]):
            fail("this is not Newick. Put labels that hold ( ) [ ] , : or ; in single quotes")
        opened, quoted, double, bare, length, next_end = match.groups()
        node = len(parents)
        parents.append(-1)
        if end == ")":
            for child in families.pop():
                parents[child] = node
        else:
            if opened:
                families.extend([] for _ in range(_COMMENT.sub("", opened).count("(")))
            if label := (quoted.replace("''", "'") if quoted else double or bare or "").strip():
                tips[node] = label
        if length and not _LENGTH.fullmatch(length):
            fail(f"the branch length '{length}' is not a number. Correct it")
        lengths.append(float(length) if length else math.nan)
        end = next_end
        if bool(families) != (end in (",", ")")):
            fail("the brackets do not pair up. Is the file cut short? Export the tree again")
        if families:
            families[-1].append(node)
        position = match.end()
    if _COMMENT.sub("", text[position:]).strip():
        fail("more follows the end of the tree. Give a file with one tree")
    return parents, lengths, tips
