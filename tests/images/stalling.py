"""A server on loopback that never finishes its answer."""

import socketserver
import threading


class Stalling(socketserver.ThreadingTCPServer):
    """Sends `start`, and then `drop` again and again, until the test ends."""

    daemon_threads = True

    def __init__(self, start, drop):
        super().__init__(("127.0.0.1", 0), None)
        self.host = f"127.0.0.1:{self.server_address[1]}"
        self.start = start
        self.drop = drop
        self.requests = threading.Semaphore(0)
        self.is_over = threading.Event()
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()

    def finish_request(self, request, _):
        request.recv(10_000)
        self.requests.release()
        request.sendall(self.start)
        while not self.is_over.wait(0.02):
            request.sendall(self.drop)

    def handle_error(self, *_):
        """A client that gives up closes its socket."""

    def __exit__(self, *_):
        self.is_over.set()
        self.shutdown()
        self.server_close()
