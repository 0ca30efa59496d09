import pytest

import ordiflow as of


@pytest.fixture
def write(tmp_path):
    """Write a file, with | standing for a tab in text unless `raw`."""

    def write(name, content, raw=False):
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        if isinstance(content, str):
            content = (content if raw else content.replace("|", "\t")).encode()
        path.write_bytes(content)
        return path

    return write


@pytest.fixture
def read(write):
    """Read a study whose files are given as their text."""

    def read(table, samples=None, features=None, tree=None, **options):
        given = {"table.tsv": table, "samples.tsv": samples, "features.tsv": features, "tree.nwk": tree}
        return of.read(
            *(None if text is None else write(name, text) for name, text in given.items()), **options
        )

    return read
