from dataclasses import replace

import pytest

from crossver.app.runs import request
from crossver.app.targets import images
from crossver.domain.errors import InputError
from crossver.domain.plans import Request
from crossver.store import blobs
from tests.support import samples


@pytest.mark.parametrize("edit", [{"series": {"gnu": "9.7"}}, {"packages": ("coreutils",)}])
def test_workers_are_not_thought_to_have_the_image_from_before_a_source_was_edited(store, edit):
    offer = samples.offer("gnu@9.1+site")
    edited = [replace(offer.sources[0], **edit)]
    images.record_offer(store, offer)
    assert images.shared_offer(store, offer.sources).built == offer.built
    assert images.shared_offer(store, edited).built == []

    images.record_offer(store, replace(offer, sources=edited))
    assert images.shared_offer(store, edited).built == offer.built


def test_a_run_records_an_image_that_is_back_or_has_another_name(store):
    first, edited, renamed = (samples.offer(name) for name in ("gnu@9.1+site", "gnu@9.7+site", "gnu@9.1+site-a"))
    renamed.images["site-a"] = replace(renamed.images["site-a"], digest=first.images["site"].digest)
    for offer in (first, edited, first, renamed):
        request.request_run(store, Request([samples.reproducer()]), offer)
        assert images.shared_offer(store, offer.sources).built == offer.built


def test_only_a_build_makes_an_older_image_of_the_same_source_the_newest_again(store):
    old = samples.offer("gnu@9.1+site")
    new = replace(old, images={"site": replace(old.images["site"], digest="f" * 64)})
    for offer in (old, new, old):
        request.request_run(store, Request([samples.reproducer()]), offer)
    assert images.shared_offer(store, old.sources).images == new.images

    images.record_offer(store, old)
    assert images.shared_offer(store, old.sources).images == old.images


def test_a_run_that_no_bundle_could_hold_is_refused(store, monkeypatch):
    monkeypatch.setattr(blobs, "MAX_BLOB_BYTES", 100)
    with pytest.raises(InputError, match="the rows of this run are over"):
        samples.request(store, "gnu@9.1")
    assert request.newest_runs(store, 1) == []
