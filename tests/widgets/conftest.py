import pytest

import ctxlab
from tests.support.jupyter import browser, jupyter  # noqa: F401


@pytest.fixture(scope="session")
def shop():
    return ctxlab.run("shop")


@pytest.fixture(scope="session")
def sample():
    return ctxlab.sample()
