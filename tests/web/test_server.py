import threading
from concurrent.futures import ThreadPoolExecutor

import pytest
import requests

from crossver.web import server
from crossver.web.app import create_app


@pytest.mark.real
def test_health_checks_answer_while_every_page_thread_is_held(filled):
    app, entered, release = create_app(filled), threading.Semaphore(0), threading.Event()

    @app.get("/held")
    def held():
        entered.release()
        release.wait()
        return "released"

    listening, url = server.listen("127.0.0.1", 0)
    running = server.server_for(app, listening)
    loop = threading.Thread(target=running.run, daemon=True)
    loop.start()
    with ThreadPoolExecutor(2 * server.PAGE_THREADS) as pool:
        try:
            pages = [pool.submit(requests.get, f"{url}held", timeout=120) for _ in range(2 * server.PAGE_THREADS)]
            assert all(entered.acquire(timeout=60) for _ in range(server.PAGE_THREADS))
            for path in ("healthz", "readyz", "metrics"):
                assert requests.get(f"{url}{path}", timeout=60).status_code == 200
            assert not entered.acquire(blocking=False)
        finally:
            release.set()
            answers = [page.result().text for page in pages]
            running.trigger.pull_trigger(running.close)
            loop.join(60)
            running.task_dispatcher.shutdown()
    assert set(answers) == {"released"}
