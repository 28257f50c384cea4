"""A short, seeded run of each fuzzer, which also keeps the fuzzers themselves working."""

import pytest

from tests.fuzz.campaign import Campaign
from tests.fuzz.readers import READERS, opened

INPUTS = {"case-files": 20, "manifests": 40, "archives": 60}


@pytest.fixture(scope="module")
def readers(tmp_path_factory):
    with opened(tmp_path_factory.mktemp("fuzz")) as readers:
        yield readers


@pytest.mark.parametrize("name", READERS)
def test_damaged_input_is_refused_whole_or_can_be_shown_and_exported(readers, name):
    campaign = Campaign(readers[name], seed=1)
    assert campaign.feed(campaign.seeds[0]) == "accepted"
    for _ in range(INPUTS.get(name, 5)):
        campaign.step()
    assert not campaign.faults, "\n".join(details for _, details in campaign.faults.values())
