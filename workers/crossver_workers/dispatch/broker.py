"""Celery over Redis. A task is only a wake-up that says "there is work", so losing or repeating one is harmless."""

import os
import ssl
from typing import cast
from urllib.parse import parse_qsl, urlencode, urlsplit
from uuid import UUID

from celery import Celery
from kombu.exceptions import KombuError
from kombu.transport.virtual import Channel
from redis.exceptions import RedisError

from crossver.domain.errors import BrokerError, InputError, did_you_mean
from crossver.domain.text.quoting import quoted

TASK = "crossver.work"

_TIMEOUT_SECONDS = 5
_TLS_FILES = ("ssl_ca_certs", "ssl_ca_path", "ssl_certfile", "ssl_keyfile")
_TLS_TEXTS = ("ssl_ca_data", "ssl_password", "ssl_ciphers")
_TLS_CHOICES: dict[str, dict[str, object]] = {
    "ssl_cert_reqs": {"required": ssl.CERT_REQUIRED, "optional": ssl.CERT_OPTIONAL, "none": ssl.CERT_NONE},
    "ssl_check_hostname": {"true": True, "false": False},
}


class Broker:
    def __init__(self, url: str, store: UUID) -> None:
        self._where = _without_password(url)
        # Celery lets these override its configuration, and they are meant for some other program.
        for name in [name for name in os.environ if name.startswith("CELERY_")]:
            del os.environ[name]
        url, tls = _tls_settings(url)
        self.app = Celery("crossver", broker=url, set_as_current=False)
        self.app.conf.update(
            broker_use_ssl=tls,
            # Two stores may share one Redis.
            task_default_queue=f"crossver.{store.hex}",
            task_acks_late=True,
            task_ignore_result=True,
            worker_prefetch_multiplier=1,
            worker_enable_remote_control=False,
            worker_cancel_long_running_tasks_on_connection_loss=False,
            worker_redirect_stdouts=False,
            worker_proc_alive_timeout=60,
            broker_connection_retry_on_startup=True,
            broker_connection_max_retries=None,
            broker_channel_error_retry=True,
            broker_transport_options={
                # With emulation, an acknowledgement that Redis misses takes up one of the worker's slots for ever.
                "ack_emulation": False,
                "socket_connect_timeout": _TIMEOUT_SECONDS,
                "socket_timeout": _TIMEOUT_SECONDS,
                "socket_keepalive": True,
            },
        )

    def wake(self, count: int) -> None:
        """Tops the queue up to this many wake-ups. They never expire, since expiry depends on the machines' clocks."""
        try:
            with self.app.connection_for_write() as connection:
                connection.ensure_connection(max_retries=0)
                producer = self.app.amqp.Producer(connection)
                channel = cast(Channel, connection.default_channel)
                waiting = channel.queue_declare(self.app.conf.task_default_queue).message_count
                for _ in range(count - waiting):
                    self.app.send_task(TASK, producer=producer, retry=False, ignore_result=True)
        except (KombuError, RedisError, OSError) as error:
            cause = str(error).rstrip(".")
            if "CERTIFICATE_VERIFY_FAILED" in cause:
                cause += "; use the host name on its certificate, and name a private authority with ?ssl_ca_certs=FILE"
            raise BrokerError(f"the broker at {self._where} cannot be used: {cause}") from None

    def check(self) -> None:
        self.wake(0)


def _without_password(url: str) -> str:
    try:
        parts = urlsplit(url)
        valid = parts.scheme in ("redis", "rediss") and parts.hostname and parts.port != 0
    except ValueError:
        valid = False
    if not valid or not (parts.path.strip("/") or "0").isdecimal():
        raise InputError("CROSSVER_BROKER_URL is not a Redis URL; write redis://:password@host:6379/0, or rediss://…")
    return f"{parts.scheme}://{parts.netloc.rpartition('@')[2]}{parts.path}"


def _tls_settings(url: str) -> tuple[str, dict[str, object]]:
    """Takes the `ssl_` options out of the URL. Left to itself, Celery verifies neither a certificate nor its name."""
    parts = urlsplit(url)
    options = parse_qsl(parts.query)
    given = {name: value for name, value in options if name.startswith("ssl_")}
    if parts.scheme != "rediss" and not given:
        return url, {}
    tls = {name: _tls_value(name, value) for name, value in ({"ssl_cert_reqs": "required"} | given).items()}
    tls["ssl_check_hostname"] = tls["ssl_cert_reqs"] != ssl.CERT_NONE and tls.get("ssl_check_hostname", True)
    return parts._replace(query=urlencode([pair for pair in options if pair[0] not in given])).geturl(), tls


def _tls_value(name: str, value: str) -> object:
    if choices := _TLS_CHOICES.get(name):
        if (word := value.lower().removeprefix("cert_")) not in choices:
            raise InputError(f"{name} in CROSSVER_BROKER_URL is {quoted(value)}; write one of {', '.join(choices)}")
        return choices[word]
    if name not in (known := (*_TLS_FILES, *_TLS_TEXTS, *_TLS_CHOICES)):
        raise InputError(f"CROSSVER_BROKER_URL has the unknown option {quoted(name)}{did_you_mean(name, known)}")
    if name in _TLS_FILES and not os.access(value, os.R_OK):
        raise InputError(f"{name} in CROSSVER_BROKER_URL names {quoted(value, 300)}, which cannot be read")
    return value
