# This stands in for a chat's webhook. It logs each message that it gets.
services:
  hook:
    image: crossver:local
    pull_policy: never
    restart: unless-stopped
    init: true
    entrypoint:
      - python
      - -uc
      - |
        from http.server import BaseHTTPRequestHandler, HTTPServer

        class Hook(BaseHTTPRequestHandler):
            def do_POST(self):
                print(self.rfile.read(int(self.headers["Content-Length"])).decode())
                self.send_response_only(200)
                self.end_headers()

        HTTPServer(("", 8000), Hook).serve_forever()
