from dataclasses import replace

from crossver.app.targets.backfill import request_for_targets
from tests.support import samples

LATEST = '# /// crossver\n# subject = "coreutils"\n# targets = ["gnu@latest"]\n# ///\nls'


def test_a_source_on_demand_does_not_hide_the_latest_version_from_a_back_fill(store):
    samples.run(store, {"gnu@9.1": samples.prints("")}, of=samples.reproducer(LATEST))
    offer = samples.offer("gnu@9.1", "gnu@9.7", "gnu@9.9")
    *ordinary, newest = offer.sources
    offer = replace(offer, sources=[*ordinary, replace(newest, on_demand=True)])
    old, new, on_demand = offer.built
    with store.read() as tx:
        request = request_for_targets(tx, [new], offer)
        assert request_for_targets(tx, [old, on_demand], offer) is None
    assert request.all_targets(offer.built, ()) == {new}
