"""A local web server that stands in for the datasets' hosts."""

import hashlib
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


class Mirror(ThreadingHTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.files, self.requests = {}, []
        self.break_off, self.serves_ranges = None, True
        self.empty_answers = {}

    def offer_hygd(self, files):
        sums = "".join(
            f"{hashlib.sha256(body).hexdigest()} {name}\n" for name, body in files.items()
        )
        self.files |= {
            f"/hygd/{n}": body for n, body in (files | {"SHA256SUMS.txt": sums.encode()}).items()
        }


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        mirror = self.server
        start = int(self.headers.get("Range", "bytes=0-")[6:-1]) * mirror.serves_ranges
        mirror.requests.append((self.path, start))
        if self.path not in mirror.files:
            return self.send_error(404)
        status = mirror.empty_answers.get(self.path)
        body = b"" if status else mirror.files[self.path][start:]
        self.send_response(status or (206 if start else 200))
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        return self.wfile.write(body[: len(body) // 2] if self.path == mirror.break_off else body)

    def log_message(self, *_):
        pass


@contextmanager
def serving_mirror():
    with Mirror() as mirror:
        threading.Thread(target=mirror.serve_forever, args=(0.02,), daemon=True).start()
        yield mirror
        mirror.shutdown()
