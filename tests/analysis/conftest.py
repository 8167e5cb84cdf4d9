import gc

import pytest


@pytest.fixture(autouse=True, scope="module")
def cheap_collections():
    """statsmodels collects garbage at each Holm correction, which is slow with a whole suite in memory."""
    gc.freeze()
    yield
    gc.unfreeze()
