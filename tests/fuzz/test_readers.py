"""A short, seeded run of each fuzzer, which also keeps the fuzzers themselves working."""

from contextlib import closing

import pytest

from tests.fuzz.campaign import Campaign
from tests.fuzz.readers import READERS

INPUTS = {"case-files": 25, "manifests": 60, "archives": 100}


@pytest.mark.parametrize("name", READERS)
def test_damaged_input_is_refused_whole_or_can_be_shown_and_exported(name, tmp_path):
    with closing(READERS[name](tmp_path)) as reader:
        campaign = Campaign(reader, seed=1)
        assert campaign.feed(campaign.seeds[0]) == "accepted"
        for _ in range(INPUTS.get(name, 6)):
            campaign.step()
    assert not campaign.faults, "\n".join(details for _, details in campaign.faults.values())
