"""Serves a function from an httpx request to an httpx response on a loopback port, as a real back end would."""

import asyncio
import contextlib
import inspect
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import httpx


class Loopback(ThreadingHTTPServer):
    """`answer` may be replaced at any time. If it gives None, the connection is dropped."""

    request_queue_size = 128

    def __init__(self, answer):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.answer, self.url = answer, f"http://127.0.0.1:{self.server_port}"
        self.requests = []
        self.targets = []
        """Each request's path and query, exactly as they were sent."""

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()


class _Handler(BaseHTTPRequestHandler):
    def respond(self):
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        path = httpx.URL(self.path).raw_path.decode()  # A proxy is sent the whole address.
        request = httpx.Request(self.command, self.server.url + path, headers=self.headers.items(), content=body)
        self.server.requests.append(request)
        self.server.targets.append(self.requestline.split()[1])
        response = self.server.answer(request)
        if inspect.iscoroutine(response):
            response = asyncio.run(response)
        if response is None:
            return
        with contextlib.suppress(ConnectionError):
            self.send_response(response.status_code)
            for name, value in response.headers.items():
                # This is HTTP/1.0: a body of unknown length ends with the connection.
                if name != "transfer-encoding":
                    self.send_header(name, value)
            self.end_headers()
            for chunk in response.stream:
                self.wfile.write(chunk)

    do_GET = do_POST = do_PUT = do_PATCH = do_DELETE = respond

    def log_message(self, *_):
        pass
