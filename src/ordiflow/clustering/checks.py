"""What can be refused before any distance is computed."""

from ordiflow.catalogue.clusterings import CLUSTERINGS
from ordiflow.model.errors import InputError, require_known
from ordiflow.model.limits import require_memory
from ordiflow.model.request import Request


def check_clustering(request: Request) -> None:
    options = request.options
    require_clusterable(request.method.name, len(request.samples), options.get("k"), options["max_k"])


def require_clusterable(method: str, n_samples: int, k: int | None, max_k: int) -> None:
    require_known(method, CLUSTERINGS, f"there is no clustering method '{method}'.")
    require_memory(n_samples, CLUSTERINGS[method].cost.matrices, method)
    if n_samples < 3:
        raise InputError(
            f"clustering needs at least 3 samples, and there are {n_samples}. Loosen the filters."
        )
    if k is not None and not (k == int(k) and 1 <= k <= n_samples):
        raise InputError(
            f"k is {k}, but there are {n_samples:,} samples to cluster. "
            f"Give a whole number from 1 to {n_samples:,}, or leave k out to have it chosen."
        )
    if max_k < 2:
        raise InputError(f"max_k is {max_k}, which leaves nothing to choose from. Give 2 or more.")
