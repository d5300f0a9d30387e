"""A small query over HTTP on one core, beside libmicrohttpd's fixed reply and beside FastAPI."""

from inputs import unify_request
from measure import HERE, Row, best_in_turns, daemon, floor, server

# More than a turn can send, and each turn has a new daemon, so no request is seen twice.
FRESH_REQUESTS = 500_000


def rows(bench):
    fresh = bench.write_lines("fresh", (unify_request(bench.random) for _ in range(FRESH_REQUESTS)))
    repeated = bench.write_lines("repeated", [unify_request(bench.random)])
    resident = {}

    def timing(start, bodies):
        with start() as running:
            seconds = running.request_time("/v1/unify", bodies)
            resident[start] = max(resident.get(start, 0), running.resident_bytes())
            return seconds

    def fastapi():
        return server(bench.peer_python, HERE / "fastapi_peer.py")

    ours, theirs = best_in_turns(lambda: timing(daemon, fresh), lambda: timing(floor, fresh))
    yield Row("HTTP unify, never seen", ours, "fixed reply", theirs, reach=0.9)
    again, theirs = best_in_turns(lambda: timing(daemon, repeated), lambda: timing(floor, repeated))
    yield Row("HTTP unify, repeated", again, "fixed reply", theirs, reach=0.95)

    theirs = timing(fastapi, fresh) if bench.has_peer("fastapi", "uvicorn", "orjson", "torch") else None
    yield Row("HTTP unify, never seen", ours, "FastAPI with PyTorch", theirs, reach=6)
    yield Row("  resident memory", resident[daemon], "FastAPI with PyTorch", resident.get(fastapi), 10, unit="B")
