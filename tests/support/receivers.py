"""A webhook on loopback, for Apprise to call."""

import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


class Receiver:
    """`messages` holds what it took, each with a "title", a "message" and a "type"."""

    SECRET = "hunter2"

    def __init__(self):
        self.messages = []
        self.calls = 0
        self.status = 200
        """None: it hangs up without an answer."""
        self.before_answering = lambda: None
        receiver = self

        class Handler(BaseHTTPRequestHandler):
            def do_POST(self):
                message = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
                receiver.calls += 1
                receiver.before_answering()
                if receiver.status == 200:
                    receiver.messages.append(message)
                if receiver.status:
                    self.send_response(receiver.status)
                    self.end_headers()

            def log_message(self, *arguments):
                pass

        self._server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
        self.url = f"json://127.0.0.1:{self._server.server_port}/{self.SECRET}"

    def __enter__(self):
        threading.Thread(target=self._server.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *exception):
        self._server.shutdown()
        self._server.server_close()
