import pytest
import rendered
from hypothesis import settings

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=25, database=None)
settings.load_profile("seeded")


@pytest.fixture
def sampler(tmp_path_factory):
    return rendered.sampler(tmp_path_factory.getbasetemp())


@pytest.fixture
def study(tmp_path_factory):
    return rendered.study(tmp_path_factory.getbasetemp())
