"""Times the pages and the API on a year of nights, and on a tenth of that, on SQLite and PostgreSQL."""

import argparse
import random
import statistics
import sys
import tempfile
import time
from collections.abc import Sequence
from contextlib import closing
from pathlib import Path

import psycopg
from flask.testing import FlaskClient

from benchmarks.history import add_large_outputs, fill, measure_one_more
from crossver.store.database import Database
from crossver.store.schema import open_store
from crossver.web.app import create_app
from crossver.web.server import tune_garbage_collector
from tests.support.servers import Postgres

MAX_MILLISECONDS = 200
MAX_RATIO = 1.5
_CHANCE = random.Random(0)
QUESTIONS = {
    "matrix": ("/", "/api/v1/matrix"),
    "drains": ("/drains", "/api/v1/drains"),
    "diff": ("/diff?from=slurm@1&to=slurm@8", "/api/v1/diff?from=slurm@1&to=slurm@8"),
    "search": ("/search?q=synthetic: lorem kados mivik 17", "/api/v1/search?q=synthetic: lorem kados mivik 17"),
}
LARGE_OUTPUT_QUESTIONS = {
    "search for other text": QUESTIONS["search"][0],
    "search for a line of each": "/search?q=159999",
    "text filter": "/?q=synthetic question",
}


def after_one_more(store: Database, client: FlaskClient, address: str) -> float:
    measure_one_more(store, _CHANCE)
    return milliseconds(client, address)


def milliseconds(client: FlaskClient, address: str, mentions: int = 20) -> float:
    start = time.perf_counter()
    response = client.get(address)
    took = time.perf_counter() - start
    if response.status_code != 200 or response.data.count(b"synthetic") < mentions:
        sys.exit(f"{address} gave no full answer: {response.status}")
    return took * 1000


def measure(database: str, places: Sequence[str], nights: int, requests: int) -> bool:
    """The two stores take turns, so that a busy machine slows both."""
    with closing(open_store(places[0])) as year, closing(open_store(places[1])) as tenth:
        sizes = fill(year, nights), fill(tenth, nights // 10)
        print(f"\n{database}: {sizes[0]:,} outcomes against {sizes[1]:,}, all synthetic\n")
        print("| question | form | first, ms | p95, ms | p95 on a tenth, ms | ratio |\n|---|---|---|---|---|---|")
        clients, met = [(store, create_app(store).test_client()) for store in (year, tenth)], True
        tune_garbage_collector()
        for question, addresses in QUESTIONS.items():
            for form, address in zip(("page", "JSON"), addresses, strict=True):
                first, *turns = ([after_one_more(*each, address) for each in clients] for _ in range(requests + 1))
                whole, part = (statistics.quantiles(times, n=20)[-1] for times in zip(*turns, strict=True))
                print(
                    f"| {question} | {form} | {first[0]:.0f} | {whole:.0f} | {part:.0f} | {whole / part:.2f} |",
                    flush=True,
                )
                met &= whole <= MAX_MILLISECONDS and whole <= MAX_RATIO * part
    return met


def measure_large_outputs(place: str, requests: int) -> bool:
    """Records nothing between the requests, because that would time the reading of a new large output."""
    print("\nWith outputs of 160,000 lines\n\n| outputs | question | first, ms | p95, ms |\n|---|---|---|---|")
    with closing(open_store(place)) as store:
        client, met = create_app(store).test_client(), True
        for more, outputs in ((1, 4), (9, 40)):
            add_large_outputs(store, more)
            for question, address in LARGE_OUTPUT_QUESTIONS.items():
                first, *times = (milliseconds(client, address, mentions=8) for _ in range(requests + 1))
                p95 = statistics.quantiles(times, n=20)[-1]
                print(f"| {outputs} | {question} | {first:.0f} | {p95:.0f} |", flush=True)
                met &= p95 <= MAX_MILLISECONDS
    return met


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, epilog="A year takes about 4 GB in the temporary folder.")
    parser.add_argument("--nights", type=int, default=365, help="at least 10; %(default)s by default")
    parser.add_argument("--requests", type=int, default=100, help="for each figure: %(default)s")
    arguments = parser.parse_args()
    if arguments.nights < 10 or arguments.requests < 2:
        parser.error("it takes at least 10 nights and 2 requests")
    sizes, names = (arguments.nights, arguments.requests), ("year", "tenth")
    with tempfile.TemporaryDirectory(prefix="crossver-benchmark-") as folder:
        met = measure("SQLite", [f"sqlite:///{Path(folder, name)}" for name in names], *sizes)
        met &= measure_large_outputs(f"sqlite:///{Path(folder, 'tenth')}", arguments.requests)
    with Postgres() as server:
        with psycopg.connect(server.url(), autocommit=True) as connection:
            for name in names:
                connection.execute(f"CREATE DATABASE {name}")
        met &= measure("PostgreSQL", [server.url(name) for name in names], *sizes)
    goals = f"{MAX_MILLISECONDS} ms at p95, and {MAX_RATIO}× their time on a tenth"
    print(f"\n{'All' if met else 'Not all'} are within {goals}.")
    return 0 if met else 1


if __name__ == "__main__":
    sys.exit(main())
