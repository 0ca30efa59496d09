import numpy as np
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from reference import folder

import ordiflow as of
from ordiflow.io.limits import LIMITS
from ordiflow.io.newick import read_tree
from ordiflow.io.source import Source


@pytest.fixture
def tree(write):
    return lambda text, **options: read_tree(Source(write("tree.nwk", text), "tree.nwk", options))


def depths(tree):
    below_root = np.zeros(len(tree.parents))
    for node in range(len(below_root) - 2, -1, -1):
        below_root[node] = below_root[tree.parents[node]] + tree.lengths[node]
    return {name: below_root[node] for name, node in tree.tips.items()}


def test_labels_stay_as_typed_and_inner_labels_are_no_tips():
    study = of.read("table.tsv", tree="tree.nwk", folder=folder("tree-labels"))
    assert depths(study.tree) == pytest.approx(
        {
            "100": 0.37,
            "g__Alpha_beta": 0.65,
            "ASV_1": 0.65,
            "ASV_2": 0.53,
            "Genus sp. (strain 4, type:B)": 0.7,
            "O'Hara_3": 0.45,
        }
    )
    assert not study.findings


def test_postorder(tree):
    read = tree("(\n (a:1, b) x:2 [&&NHX:S=(1)],\r\n c:3):4")
    assert read.parents.tolist() == [2, 2, 4, 4, -1]
    np.testing.assert_array_equal(read.lengths, [1, np.nan, 2, 3, 4])


@pytest.mark.parametrize(
    ("text", "options", "rooted"),
    [
        ("(a,(b,c,d));", {}, True),
        ("(a,b,c):0;", {}, False),
        ("[&R] (a,b,c);", {}, True),
        ("[made today] [&u] (a,(b,c));", {}, False),
        ("(a,b,c);", {"rooted": True}, True),
    ],
)
def test_rootedness(tree, text, options, rooted):
    assert tree(text, **options).rooted is rooted


def test_underscores_match_spaces_in_the_table(read):
    study = read("id|Poa annua|Poa_b\ns1|1|2\n", tree="(Poa_annua:1,Poa_b:1);", samples_in="rows")
    assert list(study.tree.tips.index) == ["Poa annua", "Poa_b"]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("((a,b),c", "brackets do not pair up"),
        ("(a,b));", "brackets do not pair up"),
        ("(a,b),c;", "brackets do not pair up"),
        ("(a,b)(c,d);", "is not Newick"),
        ("(a[,b);", "is not Newick"),
        ("(a:1,b:x);", "character 6.*'x' is not a number"),
        ("(a:1,b:inf);", "'inf' is not a number"),
        ("(a,(b,a));", "more than once: 'a'"),
        ("(a,b);\n(a,b);", "one tree"),
        ("#NEXUS\nbegin trees;", "is a NEXUS file"),
        ("", "not a Newick tree"),
    ],
)
def test_bad_trees(tree, text, message):
    with pytest.raises(of.InputError, match=f"tree.nwk.*{message}"):
        tree(text)


def test_deep_and_large_trees(tree, monkeypatch):
    deep = "(" * 10_000 + "t0:1" + "".join(f",t{i + 1}:1):1" for i in range(10_000)) + ";"
    assert depths(tree(deep))["t0"] == 10_000
    large = "(" + ",".join(f"(a{i}:1,b{i}:2):1" for i in range(50_000)) + ");"
    assert len(tree(large).tips) == 100_000
    monkeypatch.setitem(LIMITS, "tree nodes", 1000)
    with pytest.raises(of.InputError, match="limit of 1,000 tree nodes"):
        tree(deep)


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(
    st.lists(st.text("ab_'(),:;é1", min_size=1).map("t{}".format), min_size=2, max_size=20, unique=True),
    st.randoms(),
)
def test_write_then_read(tree, names, random):
    clades = [("'" + name.replace("'", "''") + "'", {name: 0}) for name in names]
    while len(clades) > 1:
        random.shuffle(clades)
        children = [(*clade, random.random()) for clade in clades[: random.randint(2, 3)]]
        text = "(" + ",".join(f"{text}:{length!r}" for text, _, length in children) + ")0.9"
        below = {name: depth + length for _, tips, length in children for name, depth in tips.items()}
        clades = [(text, below), *clades[len(children) :]]
    assert depths(tree(clades[0][0] + ";")) == pytest.approx(clades[0][1])


@pytest.mark.parametrize(
    "text",
    [
        "|a|01|c\na|0|1|2.5\n01|1|0|3\nc|2.5|3|0\n",
        "a|01|c\na|0|1|2.5\n01|1|0|3\nc|2.5|3|0\n",
        "id;c;a;01\na;2,5;0;1\n01;3;1;0\nc;0;2,5;3\n",
        "|a|01|c\na|0||\n01|1|0|\nc|2.5|3|0\n",
        "|a|01|c\na||1|2.5\n01|||3\nc|||\n",
        "|a|01|c\na|0\n01|1|0\nc|2.5|3|0\n",
        ",a,01,c\na\n01,1\nc,2.5,3\n",
        "      a   01\n01  1.0\nc   2.5  3.0\n",
        "3\na\n01|1\nc|2.5|3\n",
        "    3\na         0 1 2.5\n01        1 0 3\nc         2.5 3 0\n",
        "3\na   |\n01  |1|\nc   |2.5|3|\n",
    ],
)
def test_distance_files(write, text):
    distances = of.read_distances(write("d.txt", text))
    assert list(distances.samples) == ["a", "01", "c"]
    assert list(distances.condensed()) == [1, 2.5, 3]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("|a|b\na|0|1\nb|2|0\n", "other way round"),
        ("|a|b\na|1|0.5\nb|0.5|1\n", "similarities"),
        ("|a|b\na|0|far\nb|1|0\n", "line 2: 'far'"),
        ("|a|b|c\na|0||1\nb||0|1\nc|1|1|0\n", "from 'a' to 'b'"),
        ("|a|b\na|0|1\nc|1|0\n", "'b', 'c'"),
    ],
)
def test_bad_distance_files(write, text, message):
    with pytest.raises(of.InputError, match=f"d.txt.*{message}"):
        of.read_distances(write("d.txt", text))
