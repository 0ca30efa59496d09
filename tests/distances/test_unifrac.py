from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from reference import assert_close, expected, folder, frames
from scipy.spatial.distance import pdist

import ordiflow as of
from ordiflow.distances.branches import rooted_at_midpoint
from ordiflow.distances.compute import check
from ordiflow.io.newick import read_tree
from ordiflow.io.source import Source
from ordiflow.model.table import as_table
from ordiflow.model.tree import Tree

FORMS = ["unweighted", "weighted_normalized", "weighted_raw", "generalized"]


def tree_at(path, **options):
    return read_tree(Source(path, path.name, options))


def unifrac(table, tree, form, **options):
    return of.distance(table, f"unifrac_{form}", tree=tree, **options)


@pytest.fixture
def newick(tmp_path):
    def parse(text):
        (tmp_path / "tree.nwk").write_text(text)
        return tree_at(tmp_path / "tree.nwk")

    return parse


def random_tree(random, nodes, rooted=True):
    """With polytomies, nodes of one child, and branches of no length."""
    parents = np.append(random.integers(np.arange(1, nodes), nodes), -1)
    tips = np.setdiff1d(np.arange(nodes), parents)
    lengths = random.exponential(size=nodes) * (random.random(nodes) > 0.1)
    return Tree(parents, lengths, pd.Series(tips, index=[f"t{tip}" for tip in tips]), rooted)


def ancestry(tree):
    """Tips by branches: whether the branch leads to the tip."""
    leads = np.eye(len(tree.parents))
    for node, parent in enumerate(tree.parents[:-1]):
        leads[:, parent] += leads[:, node]
    return leads[tree.tips.to_numpy(), :-1]


@pytest.mark.parametrize(
    "case, form, root, right",
    [
        ("polytomy", "unweighted", None, ".5938697 .6468401 .6325758 .6700337 .3934426 .4922481"),
        ("polytomy", "weighted_raw", None, ".5822121 1.271117 .9991883 .8970952 .6235476 .4087857"),
        ("polytomy", "weighted_normalized", None, ".4834554 .8936326 .7864609 .6352723 .4947949 .2765135"),
        ("unrooted-tree", "unweighted", None, ".2068966 .6666667 1 .7272727 1 .4468085"),
        ("unrooted-tree", "weighted_raw", None, ".315 1.634524 1.6275 1.661548 1.645 .5558333"),
        ("unrooted-tree", "weighted_normalized", None, ".1782178 .9528105 1 .9587827 1 .3489276"),
        ("pruned-root", "unweighted", None, ".7807018 1 .5934066 .4444444 .5702479 .7117117"),
        ("pruned-root", "weighted_normalized", None, ".9055713 1 .5977901 .4800643 .6674762 .6257711"),
        ("pruned-root", "weighted_raw", None, ".5641176 .6083333 .3864286 .3222549 .4734874 .4347619"),
        ("pruned-root", "unweighted", "full_tree", ".4472362 .5618557 .3068182 .2391304 .3349515 .4030612"),
        ("pruned-root", "weighted_normalized", "full_tree",
         ".2428463 .2635379 .164688 .1358995 .1965192 .181547"),
        ("pruned-root", "weighted_raw", "full_tree", ".5641176 .6083333 .3864286 .3222549 .4734874 .4347619"),
        ("tree-labels", "unweighted", None, ".5897436 .5135135 .4427083 .2027027 .3888889 .5128205"),
        ("tree-labels", "weighted_raw", None, ".38725 .8093333 .7256667 .6979167 .73625 .4566667"),
        ("tree-labels", "weighted_normalized", None, ".3451939 .6426681 .6369222 .621752 .734414 .4005848"),
        ("proportions", "unweighted", None, ".2903226 .6904762 .2592593 .5 .4705882 .5789474"),
        ("proportions", "weighted_raw", None, ".3925 .935 .6275 1.0075 .78 .4225"),
        ("proportions", "weighted_normalized", None, ".3361884 .8311111 .7110482 .7825243 .7464115 .4214464"),
    ],
)  # fmt: skip
def test_pitfalls(case, form, root, right):
    ours = unifrac(frames(case)[0], tree_at(folder(case) / "tree.nwk"), form, root=root)
    assert_close(ours.condensed(), right.split(), rtol=5e-7)
    assert [finding.code for finding in ours.findings] == ["unrooted_tree"] * (case == "unrooted-tree")


def test_a_basal_polytomy_can_be_declared_the_root():
    tree = tree_at(folder("unrooted-tree") / "tree.nwk", rooted=True)
    ours = unifrac(frames("unrooted-tree")[0], tree, "unweighted")
    assert_close(ours.condensed(), [0.3529412, 0.9019608, 1, 0.9454545, 1, 0.1914894], rtol=5e-7)
    assert not ours.findings


def test_matches_phyloseq_and_gunifrac():
    theirs, tree = expected("globalpatterns"), tree_at(folder("globalpatterns") / "tree.nwk.gz")
    table = frames("globalpatterns")[0].loc[theirs["samples"]]
    top = theirs["top200_top5_phyla"]
    for form in FORMS[:3]:
        assert_close(unifrac(table, tree, form).condensed(), theirs["all_observed_taxa"][form])
        assert_close(unifrac(table[top["taxa"]], tree, form).condensed(), top[form])
    assert_close(unifrac(table[top["taxa"]], tree, "generalized").condensed(), top["generalized_alpha_0.5"])


@pytest.mark.parametrize(
    "form, alpha", [*((form, None) for form in FORMS[:3]), *(("generalized", a) for a in (0, 0.3, 0.5, 1))]
)
@pytest.mark.parametrize("samples, nodes", [(70, 60), (8, 1500)])
def test_follows_its_definition_in_any_order(form, alpha, samples, nodes):
    random = np.random.default_rng(nodes)
    tree = random_tree(random, nodes)
    x = random.poisson(0.5, (samples, len(tree.tips))) * random.lognormal(size=len(tree.tips))
    x[-1], x[-2] = x[0], x[1] * (1 + 1e-5 * random.normal(size=len(tree.tips)))
    shares, lengths = x / x.sum(axis=1, keepdims=True) @ ancestry(tree), tree.lengths[:-1]

    def generalized(a, b):
        held = a + b > 0
        return np.average(abs(a - b)[held] / (a + b)[held], weights=(lengths * (a + b) ** alpha)[held])

    right = {
        "unweighted": lambda a, b: lengths @ ((a > 0) != (b > 0)) / (lengths @ (a + b > 0)),
        "weighted_normalized": lambda a, b: lengths @ abs(a - b) / (lengths @ (a + b)),
        "weighted_raw": lambda a, b: lengths @ abs(a - b),
        "generalized": generalized,
    }[form]
    table = pd.DataFrame(x, columns=tree.tips.index).sample(frac=1, axis=1, random_state=1)
    ours = unifrac(table, tree, form, root="full_tree", **({} if alpha is None else {"alpha": alpha}))
    assert_close(ours.condensed(), pdist(shares, right))
    assert ours.values[0, -1] == 0 and np.array_equal(ours.values, ours.values.T)


@pytest.mark.parametrize("seed", range(30))
def test_midpoint_rooting_keeps_every_path_and_halves_the_longest(seed):
    tree = random_tree(np.random.default_rng(seed), 8 + seed, rooted=False)
    rooted = rooted_at_midpoint(tree)
    before, after = (ancestry(each) * each.lengths[:-1] for each in (tree, rooted))
    assert (rooted.parents[:-1] > np.arange(len(rooted.parents) - 1)).all()
    assert_close(pdist(after, "cityblock"), pdist(before, "cityblock"))
    assert_close(after.sum(axis=1).max(), pdist(before, "cityblock").max() / 2)


def test_the_midpoint_is_found_before_pruning(newick):
    table = pd.DataFrame([[1, 0], [0, 1]], columns=["a", "b"])
    ours = unifrac(table, newick("(a:1,b:1,far:9);"), "unweighted", root="full_tree")
    assert_close(ours.condensed(), [2 / 6])


def test_a_deep_tree(newick):
    depth = 10_000
    tree = newick("(" * depth + "t0:1" + "".join(f",t{tip + 1}:1):1" for tip in range(depth)) + ";")
    table = pd.DataFrame([[1, 0], [0, 1]], columns=["t0", f"t{depth}"])
    for rooted in True, False:
        assert_close(unifrac(table, replace(tree, rooted=rooted), "weighted_raw").condensed(), [depth + 1])


@pytest.mark.parametrize("form", FORMS)
def test_samples_on_no_branch_length_are_equal(form, newick):
    table = pd.DataFrame([[1, 0], [2, 0], [0, 1]], columns=["a", "b"])
    assert list(unifrac(table, newick("(a:0,b:1):5;"), form).condensed()) == [0, 1, 1]


def test_negative_branches_count_as_zero_and_are_reported(newick):
    table = pd.DataFrame(np.eye(3), columns=list("abc"))
    ours = unifrac(table, newick("((a:-0.1,b:1):1,c:1);"), "weighted_raw")
    assert list(ours.condensed()) == [1, 2, 3]
    assert [finding.code for finding in ours.findings] == ["negative_branches"]


@pytest.mark.parametrize("function", [of.distance, check])
@pytest.mark.parametrize(
    "text, history, message",
    [
        ("((a:1,B:1):1,c:1);", (), "tree.nwk: 1 of the 3.*'b' looks like 'B'.*drop_unmatched: features"),
        ("(x:1,y:1);", (), "the tree that belongs to this table"),
        ("((a:1,b):1,c:1);", (), "1 of 4 branches have none, the first on the way to 'b'"),
        ("(a,b,c);", (), "needs branch lengths"),
        ("((a:0,b:0):0,c:0);", (), "nothing to measure"),
        ("((a:1,b:1):1,c:1);", ("aggregate",), "`aggregate` merged them"),
    ],
)
def test_a_tree_that_cannot_serve_is_explained(function, text, history, message, newick):
    table = replace(as_table(pd.DataFrame(np.eye(3), columns=list("abc"))), history=history)
    with pytest.raises(of.InputError, match=message):
        function(table, "unifrac_unweighted", tree=newick(text))
