import json
from pathlib import Path

import pytest

import venire

VECTORS = json.loads((Path(__file__).parent / "fixtures/vectors.json").read_text("utf-8"))
STORED = Path(__file__).parents[3] / "test/fixtures/v1"


@pytest.fixture(scope="session")
def roster():
    return venire.open_roster(VECTORS["roster"])


@pytest.fixture(scope="session")
def chain():
    return venire.open_roster(VECTORS["chain"])
