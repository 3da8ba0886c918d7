"""The broker over TLS."""

from uuid import uuid4

import pytest

from crossver.domain.errors import BrokerError, InputError
from crossver_workers.dispatch.broker import Broker
from tests.support.servers import TlsRedis

real = pytest.mark.real


@pytest.fixture(scope="module")
def redis(tmp_path_factory):
    with TlsRedis(tmp_path_factory.mktemp("tls")) as server:
        yield server


def waiting_after_two_wake_ups(redis, url):
    store = uuid4()
    Broker(url, store).wake(2)
    with redis.client() as client:
        return client.llen(f"crossver.{store.hex}")


@real
@pytest.mark.parametrize("query", ["", "ssl_check_hostname=false"])
def test_a_certificate_of_an_unknown_authority_is_refused(redis, query):
    with pytest.raises(BrokerError, match=r"certificate verify failed.*ssl_ca_certs=FILE") as refusal:
        waiting_after_two_wake_ups(redis, redis.tls_url(query))
    assert redis.PASSWORD not in str(refusal.value)


@real
def test_a_certificate_for_another_host_is_refused(redis):
    with pytest.raises(BrokerError, match=r"not valid for '127\.0\.0\.1'"):
        waiting_after_two_wake_ups(redis, redis.tls_url(f"ssl_ca_certs={redis.authority}", "127.0.0.1"))


@real
def test_an_authority_is_trusted_if_the_url_or_the_system_names_it(redis, monkeypatch):
    assert waiting_after_two_wake_ups(redis, redis.tls_url(f"ssl_ca_certs={redis.authority}")) == 2
    monkeypatch.setenv("SSL_CERT_FILE", str(redis.authority))
    assert waiting_after_two_wake_ups(redis, redis.tls_url()) == 2


@real
@pytest.mark.parametrize(
    "query", ["ssl_cert_reqs=none", "ssl_cert_reqs=CERT_NONE", "ssl_ca_certs={}&ssl_check_hostname=false"]
)
def test_a_url_can_turn_a_check_off(redis, query):
    assert waiting_after_two_wake_ups(redis, redis.tls_url(query.format(redis.authority), "127.0.0.1")) == 2


@pytest.mark.parametrize(
    ("query", "cause"),
    [
        ("ssl_cert_reqs=requird", "write one of required, optional, none"),
        ("ssl_ca_cert=/a", 'did you mean "ssl_ca_certs"'),
        ("ssl_ca_certs=/absent.pem", 'names "/absent.pem", which cannot be read'),
    ],
)
def test_a_mistyped_option_is_named_and_turns_nothing_off(query, cause):
    with pytest.raises(InputError, match=cause):
        Broker(f"rediss://localhost/0?{query}", uuid4())
