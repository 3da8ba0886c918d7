import re
import socket
from contextlib import closing
from datetime import timedelta
from pathlib import Path

import pytest
from prometheus_client.openmetrics import parser as openmetrics
from prometheus_client.parser import text_string_to_metric_families
from sqlalchemy import event, insert, update

from crossver.app.runs.finish import cancel_run
from crossver.app.runs.request import RunOptions, request_run
from crossver.domain.errors import BrokerError
from crossver.domain.events import OutcomeRecorded, Trigger
from crossver.domain.outcomes.cells import Cell, Gap
from crossver.domain.outcomes.observations import Status
from crossver.domain.plans import Request
from crossver.store import tables
from crossver.store.database import Database, now
from crossver.store.events.log import appending
from crossver.store.reads import counts
from crossver.store.schema import open_store
from crossver.store.work import heartbeats, queue
from crossver.store.work.heartbeats import Heartbeat, Role
from crossver.web.app import create_app
from tests.support import samples
from tests.support.servers import Postgres

AGE = "crossver_last_complete_night_age_seconds"
DAY = timedelta(days=1)


@pytest.fixture
def client(store):
    return create_app(store).test_client()


def scrape(client):
    """By name, and then the values of the labels."""
    response = client.get("/metrics")
    assert response.status_code == 200
    found = (sample for family in text_string_to_metric_families(response.text) for sample in family.samples)
    return {" ".join([sample.name, *sample.labels.values()]): sample.value for sample in found}


def request(store, terms, *targets):
    return request_run(store, Request([samples.reproducer()]), samples.offer(*targets), terms)


def record(store, run, *seconds, status=Status.COMPLETED):
    cell = Cell("sample/one", {}, samples.target("gnu@9.1"))
    with appending(store) as log:
        log.append(*(OutcomeRecorded(run, n, cell, "revision", status, seconds=s) for n, s in enumerate(seconds)))


def set_schedule(store, name, ago):
    with store.write() as tx:
        tx.execute(insert(tables.schedules).values(name=name, fingerprint="", since=now(tx) - ago))


def night(store, schedule, **terms):
    with store.read() as tx:
        return request(store, RunOptions(Trigger.SCHEDULE, True, schedule=schedule, slot=now(tx), **terms), "gnu@9.1")


def finish(store, run, behaviour):
    samples.record(store, samples.claim(store, run), behaviour)


def test_one_machine_is_ready_with_its_store_alone(client):
    response = client.get("/readyz")
    assert (response.status_code, response.text) == (200, "store: ok\n")
    assert response.cache_control.no_store


def test_a_broker_that_is_down_is_named_and_its_cause_is_only_logged(store, caplog):
    def down():
        raise BrokerError("Redis at queue.internal refuses")

    client = create_app(store, down).test_client()
    response = client.get("/readyz")
    assert (response.status_code, response.text) == (503, "store: ok\nbroker: unavailable\n")
    assert "queue.internal refuses" in caplog.text
    assert client.get("/healthz").status_code == client.get("/metrics").status_code == 200


@pytest.mark.real
def test_the_routes_follow_postgresql_down_and_up_again():
    with Postgres() as server, closing(open_store(server.url())) as store:
        client = create_app(store).test_client()

        def codes():
            return [client.get(path).status_code for path in ("/healthz", "/readyz", "/metrics")]

        assert codes() == [200, 200, 200]
        server.stop()
        while_down = codes()
        server.start()
        assert while_down == [200, 503, 503]
        assert codes() == [200, 200, 200]


@pytest.mark.parametrize("path", ["/readyz", "/metrics"])
@pytest.mark.parametrize("form", ["crossver:{password}@127.0.0.1:{port}/x", "127.0.0.1:{port}/x?password={password}"])
def test_no_password_is_shown_or_logged(path, form, caplog):
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        url = "postgresql://" + form.format(password=Postgres.PASSWORD, port=deaf.getsockname()[1])
        response = create_app(Database(url)).test_client().get(path)
    assert (response.status_code, response.text) == (503, "store: unavailable\n")
    assert "cannot be used" in caplog.text
    assert Postgres.PASSWORD not in caplog.text


def test_an_empty_store_has_its_series_at_zero(client):
    found = scrape(client)
    assert set(found.values()) == {0}
    assert {"crossver_outcomes_total error", "crossver_cell_seconds_count", "crossver_workers"} <= found.keys()


def test_the_docs_name_the_metrics_that_there_are(client):
    page = (Path(__file__).parents[2] / "docs/service.md").read_text()
    served = re.findall(r"^# TYPE (\w+)", client.get("/metrics").text, re.MULTILINE)
    assert set(re.findall(r"\bcrossver_\w+", page)) == set(served)


def test_a_scraper_that_asks_for_openmetrics_gets_it(store, client):
    record(store, "run", 0.5)
    response = client.get("/metrics", headers={"Accept": "application/openmetrics-text; version=1.0.0"})
    assert response.mimetype == "application/openmetrics-text"
    kinds = {family.name: family.type for family in openmetrics.text_string_to_metric_families(response.text)}
    assert (kinds["crossver_outcomes"], kinds["crossver_cell_seconds"]) == ("counter", "histogram")


def test_a_cell_waits_unless_its_lease_is_alive(store, client):
    run = request(store, RunOptions(shared=True), "gnu@9.1", "gnu@9.2", "gnu@9.3", "gnu@9.4")
    samples.claim(store, run)
    failed = samples.claim(store, run)
    with store.write() as tx:
        queue.release(tx, failed, after=600)
    samples.claim(store, run, seconds=-1)
    found = scrape(client)
    assert (found["crossver_queue_depth"], found["crossver_cells_under_way"]) == (3, 1)


def test_a_command_that_measures_its_own_run_is_no_backlog_for_workers(store, client):
    samples.claim(store, request(store, RunOptions(), "gnu@9.1", "gnu@9.2"))
    found = scrape(client)
    assert (found["crossver_queue_depth"], found["crossver_cells_under_way"]) == (0, 1)


def test_only_the_living_are_counted(store, client):
    with store.write() as tx:
        heartbeats.beat(tx, Heartbeat("dead", Role.WORKER, "a", 16))
        tx.execute(update(tables.heartbeats).values(seen=tables.heartbeats.c.seen - 60))
        heartbeats.beat(tx, Heartbeat("one", Role.WORKER, "a", 2))
        heartbeats.beat(tx, Heartbeat("two", Role.WORKER, "b", 4))
        heartbeats.beat(tx, Heartbeat("clock", Role.BEAT, "a"))
        heartbeats.beat(tx, Heartbeat("run", Role.COMMAND, "a", 8))
    found = scrape(client)
    assert [found[f"crossver_{name}"] for name in ("workers", "worker_slots", "beats")] == [2, 6, 1]


def test_cell_time_leaves_out_what_was_never_measured(store, client):
    record(store, "measured", 0.02, 1.0, 1.5, 4000.0)
    record(store, "erred", None, None, status=Status.ERROR)
    found = scrape(client)
    buckets = [found[f"crossver_cell_seconds_bucket {bound}"] for bound in ("0.05", "1.0", "2.5", "300.0", "+Inf")]
    assert buckets == [1, 2, 3, 3, 4]
    assert (found["crossver_cell_seconds_count"], found["crossver_cell_seconds_sum"]) == (4, 4002.52)
    assert (found["crossver_outcomes_total completed"], found["crossver_outcomes_total error"]) == (4, 2)


def test_a_process_that_scraped_all_along_agrees_with_a_new_one(store, client):
    for number in range(10):
        record(store, f"run-{number}", 0.1, number / 7)
        scrape(client)
    assert scrape(client)["crossver_cell_seconds_count"] == 20
    assert scrape(client) == scrape(create_app(store).test_client())


def test_a_scrape_does_not_read_again_what_the_last_one_counted(tmp_path):
    with closing(open_store(tmp_path / "store.db")) as store:
        steps = []
        with store.connect() as connection:
            event.listen(
                connection.engine, "checkout", lambda raw, *_: raw.set_progress_handler(lambda: steps.append(1), 1)
            )
        client = create_app(store).test_client()

        def cost():
            steps.clear()
            scrape(client)
            return len(steps)

        record(store, "old", *[0.1] * 2000)
        first = cost()
        record(store, "new", 0.1)
        assert cost() < first / 50


@pytest.mark.parametrize("restored", [1, 2, 3])
def test_counts_start_over_where_the_log_is_no_longer_the_one_counted(store, tmp_path, restored):
    with closing(open_store(tmp_path / "lost.db")) as lost:
        record(lost, "lost", None, None, status=Status.ERROR)
        with lost.read() as tx:
            earlier = counts.count_outcomes(tx, counts.OutcomeCounts())
    record(store, "restored", *[0.1] * restored)
    with store.read() as tx:
        assert counts.count_outcomes(tx, earlier).statuses == {Status.COMPLETED: restored}


def test_only_a_complete_night_makes_its_schedule_young(store, client):
    set_schedule(store, "nightly", ago=3 * DAY)
    set_schedule(store, "weekly", ago=9 * DAY)
    finish(store, night(store, "nightly"), None)
    finish(store, night(store, "nightly", gaps=(Gap("slurm@25.05"),)), samples.prints("same"))
    cancel_run(store, night(store, "nightly"), "not tonight")
    samples.run(store, {"gnu@9.1": samples.prints("same")})
    under_way = night(store, "nightly")
    assert scrape(client)[f"{AGE} nightly"] >= 3 * DAY.total_seconds()

    finish(store, under_way, samples.prints("same"))
    found = scrape(client)
    assert 0 <= found[f"{AGE} nightly"] < 600
    assert found[f"{AGE} weekly"] >= 9 * DAY.total_seconds()


def test_a_night_that_erred_is_a_notification_until_it_is_delivered(store, client):
    finish(store, night(store, "nightly"), None)
    assert scrape(client)["crossver_notifications_undelivered"] == 1
    with store.write() as tx:
        tx.execute(tables.outbox.delete())
    assert scrape(client)["crossver_notifications_undelivered"] == 0
