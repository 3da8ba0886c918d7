"""The routes that orchestrators and Prometheus call."""

from collections.abc import Iterator
from dataclasses import dataclass
from math import inf

from flask import Blueprint, Response, current_app, request
from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily, HistogramMetricFamily, Metric
from prometheus_client.exposition import choose_encoder
from prometheus_client.registry import Collector

from crossver.app.admin.health import Health, Monitor
from crossver.domain.errors import StoreError

operations = Blueprint("operations", __name__)


def monitor() -> Monitor:
    found: Monitor = current_app.extensions["monitor"]
    return found


@operations.get("/healthz")
def healthz() -> Response:
    """This checks neither the store nor the broker, because restarting this process would not bring them back."""
    return _plain("ok\n", 200)


@operations.get("/readyz")
def readyz() -> Response:
    ready = monitor().readiness()
    lines = (f"{name}: {'ok' if ok else 'unavailable'}\n" for name, ok in ready.items())
    return _plain("".join(lines), 200 if all(ready.values()) else 503)


@operations.get("/metrics")
def metrics() -> Response:
    encode, content_type = choose_encoder(request.headers.get("Accept", ""))
    return Response(encode(_Scrape(monitor().health())), content_type=content_type)


@operations.errorhandler(StoreError)
def _unavailable(error: StoreError) -> Response:
    current_app.logger.warning("no metrics: %s", error)
    return _plain("store: unavailable\n", 503)


@operations.after_request
def _never_cached(response: Response) -> Response:
    response.cache_control.no_store = True
    return response


def _plain(text: str, status: int) -> Response:
    return Response(text, status, mimetype="text/plain")


@dataclass(frozen=True, slots=True)
class _Scrape(Collector):
    health: Health

    def collect(self) -> Iterator[Metric]:
        health = self.health
        yield GaugeMetricFamily("crossver_queue_depth", "Cells that wait for a worker.", health.waiting)
        yield GaugeMetricFamily("crossver_cells_under_way", "Cells that are being measured.", health.under_way)
        yield GaugeMetricFamily("crossver_workers", "Workers that are alive.", health.workers)
        yield GaugeMetricFamily("crossver_worker_slots", "Cells that those workers can measure at once.", health.slots)
        yield GaugeMetricFamily("crossver_beats", "Schedulers that are alive.", health.beats)
        yield GaugeMetricFamily(
            "crossver_notifications_undelivered", "Messages that are still undelivered.", health.undelivered
        )

        outcomes = CounterMetricFamily("crossver_outcomes", "Outcomes that the store holds.", labels=["status"])
        for status, count in health.outcomes.items():
            outcomes.add_metric([status.value], count)
        yield outcomes

        buckets = [("+Inf" if bound == inf else str(bound), count) for bound, count in health.within.items()]
        yield HistogramMetricFamily("crossver_cell_seconds", "How long cells took to measure.", buckets, health.seconds)

        ages = GaugeMetricFamily(
            "crossver_last_complete_night_age_seconds",
            "Time since the schedule's last run with no error and no gap, or since it was set if it has had none.",
            labels=["schedule"],
        )
        for schedule, age in health.last_complete_run_ages.items():
            ages.add_metric([schedule], age.total_seconds())
        yield ages
