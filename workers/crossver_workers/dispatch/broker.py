"""Celery over Redis. A task is only a wake-up that says "there is work", so losing or repeating one is harmless."""

import os
from typing import cast
from urllib.parse import urlsplit
from uuid import UUID

from celery import Celery
from kombu.exceptions import KombuError
from kombu.transport.virtual import Channel
from redis.exceptions import RedisError

from crossver.domain.errors import BrokerError, InputError

TASK = "crossver.work"

_TIMEOUT_SECONDS = 5


class Broker:
    def __init__(self, url: str, store: UUID) -> None:
        self._where = _without_password(url)
        # Celery lets these override its configuration, and they are meant for some other program.
        for name in [name for name in os.environ if name.startswith("CELERY_")]:
            del os.environ[name]
        self.app = Celery("crossver", broker=url, set_as_current=False)
        self.app.conf.update(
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
            raise BrokerError(f"the broker at {self._where} cannot be used: {str(error).rstrip('.')}") from None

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
