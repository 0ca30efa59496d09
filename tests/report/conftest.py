import pytest
import rendered


@pytest.fixture
def sampler(tmp_path_factory):
    return rendered.sampler(tmp_path_factory.getbasetemp())


@pytest.fixture
def study(tmp_path_factory):
    return rendered.study(tmp_path_factory.getbasetemp())
