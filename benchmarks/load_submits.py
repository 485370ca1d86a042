"""Submits a second against the reference, beside what bare locust gets from an empty gRPC call. Needs no Docker."""

import asyncio
import json
import socket
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path

import grpc

USERS, SECONDS, ROUNDS = 50, 10, 3
BARE_LOCUSTFILE = """
import grpc, grpc.experimental.gevent, time
from locust import User, events, task

grpc.experimental.gevent.init_gevent()
call = grpc.insecure_channel("127.0.0.1:{port}", [("grpc.enable_http_proxy", 0)]).unary_unary("/empty/Call")

class Caller(User):
    @task
    def nothing(self):
        began = time.perf_counter()
        call(b"")
        took_ms = 1000 * (time.perf_counter() - began)
        events.request.fire(request_type="grpc", name="empty", response_time=took_ms, response_length=0)
"""


async def serve_nothing(port: str) -> None:
    async def nothing(request: bytes, context: object) -> bytes:
        return b""

    server = grpc.aio.server()
    methods = {"Call": grpc.unary_unary_rpc_method_handler(nothing)}
    server.add_generic_rpc_handlers([grpc.method_handlers_generic_handler("empty", methods)])
    server.add_insecure_port(f"127.0.0.1:{port}")
    await server.start()
    print("listening", flush=True)
    await server.wait_for_termination()


def bare_locust(folder: Path) -> float:
    with socket.create_server(("127.0.0.1", 0)) as spare:
        port = spare.getsockname()[1]
    (folder / "locustfile.py").write_text(BARE_LOCUSTFILE.format(port=port))
    with subprocess.Popen([sys.executable, __file__, str(port)], stdout=subprocess.PIPE) as server:
        server.stdout.readline()
        try:
            (calls,) = run(folder, "locust", "--headless", f"-u={USERS}", f"-r={USERS}", f"-t={SECONDS}s")
        finally:
            server.kill()
    return calls["num_requests"] / (calls["last_request_timestamp"] - calls["start_time"])


def gridquake(folder: Path) -> float:
    # Jobs hold their slots, so that the cores go to the submits, and not to starting processes.
    options = ["--mix=submitter", "--job-time=1h", "--max-jobs=1000000", f"--users={USERS}", f"--time={SECONDS}s"]
    (result,) = run(folder, "gridquake", "load", *options)["results"]
    assert result["verdict"] == "passed", result
    return result["load"]["stages"][0]["submits"]


def run(folder: Path, *argv: str):
    return json.loads(subprocess.run([sys.executable, "-m", *argv, "--json"], cwd=folder, capture_output=True).stdout)


def main(folder: Path) -> None:
    rounds = []
    for _ in range(ROUNDS):
        rounds.append((bare_locust(folder), gridquake(folder)))
        print(
            "bare locust: {:.0f} empty calls a second; gridquake: {:.0f} submits a second".format(*rounds[-1]),
            flush=True,
        )
    print(f"the median ratio is {statistics.median(ours / bare for bare, ours in rounds):.2f}")


if __name__ == "__main__":
    if sys.argv[1:]:
        asyncio.run(serve_nothing(sys.argv[1]))
    else:
        with tempfile.TemporaryDirectory() as temporary:
            main(Path(temporary))
