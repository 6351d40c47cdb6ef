"""The least that a gateway could be: FastAPI endpoints that check nothing. Run by `benchmarks.floor`."""

import asyncio
import queue
import socket
import sqlite3
import sys
import threading

import uvicorn
from fastapi import FastAPI, Request
from paho.mqtt.client import Client
from paho.mqtt.enums import CallbackAPIVersion

app = FastAPI()
broker = Client(CallbackAPIVersion.VERSION2)
waiting: queue.SimpleQueue[tuple[str, bytes, asyncio.Future[None]]] = queue.SimpleQueue()


@app.get("/health")
async def health() -> dict[str, str]:
    return {"status": "ok"}


@app.post("/v1/reports")
async def report(request: Request) -> dict[str, str]:
    """Commits one row, right on the event loop, and publishes one message."""
    body = await request.body()
    with app.state.database as database:
        database.execute("INSERT INTO reports VALUES (?)", [body])
    broker.publish("floor", body, qos=1)
    return {"status": "accepted"}


@app.post("/webhooks/ci", status_code=202)
async def receive(request: Request) -> dict[str, str]:
    """Stores one row, with group commit."""
    stored = asyncio.get_running_loop().create_future()
    waiting.put((request.headers["x-github-delivery"], await request.body(), stored))
    await stored
    return {"status": "accepted"}


def connect(path: str) -> sqlite3.Connection:
    database = sqlite3.connect(path)
    database.executescript(
        "PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL; CREATE TABLE IF NOT EXISTS reports (body BLOB);"
        "CREATE TABLE IF NOT EXISTS deliveries (id TEXT UNIQUE, body BLOB);"
    )
    return database


def commit_forever(path: str) -> None:
    """Each commit takes whatever came during the one before."""
    database = connect(path)
    while True:
        group = [waiting.get()]
        while not waiting.empty():
            group.append(waiting.get())
        with database:
            database.executemany("INSERT INTO deliveries VALUES (?, ?)", [row[:2] for row in group])
        futures = [row[2] for row in group]
        futures[0].get_loop().call_soon_threadsafe(_settle, futures)


def _settle(futures: list[asyncio.Future[None]]) -> None:
    for future in futures:
        future.set_result(None)


def main(path: str, port: str, broker_port: str) -> None:
    app.state.database = connect(path)
    threading.Thread(target=commit_forever, args=(path,), daemon=True).start()
    broker.connect("127.0.0.1", int(broker_port))
    broker.socket().setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)  # type: ignore[union-attr]
    broker.loop_start()
    uvicorn.run(app, port=int(port), log_level="warning", access_log=False, timeout_keep_alive=600)


if __name__ == "__main__":
    main(*sys.argv[1:])
