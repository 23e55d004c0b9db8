"""The key and the recordings that the forgeries start from."""

import pytest
from forging import by_the_model, by_the_sink
from reference.signatures import SIGNERS, Signer


@pytest.fixture(scope="module", params=SIGNERS)
def owner(request):
    return Signer(request.param, "owner")


@pytest.fixture(scope="module", params=["model", "sink"])
def genuine(request, owner, tmp_path_factory):
    folder = tmp_path_factory.mktemp("genuine")
    first, second = (
        by_the_model(owner, n) if request.param == "model" else by_the_sink(owner, n, folder)
        for n in range(2)
    )
    first.sibling = second
    return first
