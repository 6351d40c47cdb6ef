"""A turn's outcome, whole or as a stream."""

import json
from collections.abc import AsyncIterator

from fastapi import Request, Response
from fastapi.responses import JSONResponse
from sse_starlette import EventSourceResponse

from gateway.api.common import Json
from gateway.api.events import STALLED_READER_S
from gateway.api.openai import wire
from gateway.api.problems import explain, problem
from gateway.replies import CompletionUsage
from gateway.server.services import Services
from host.base.errors import AndonError, Busy
from host.jobs import output
from host.jobs.conversations import ConversationTurn
from host.jobs.records import Job
from host.jobs.states import UNDER_WAY, JobState
from host.store.sql import new_id

KEEP_ALIVE_S = 5
# No client retries this status, as they all do a 5xx or a 429, which would run the work again.
NOT_DONE = 424


class TurnResponse:
    def __init__(self, gateway: Services, turn: ConversationTurn) -> None:
        self._gateway, self._conversations, self._turn = gateway, gateway.conversations, turn
        self._headers, self._created = {"Andon-Job": turn.job}, int(gateway.store.clock())

    async def whole(self, request: Request) -> Response:
        while True:
            job = await self._wait(KEEP_ALIVE_S)
            if await request.is_disconnected():
                return Response()
            if job.state not in UNDER_WAY:
                break
        await self._conversations.collect(self._turn)
        if job.state is not JobState.DONE:
            message, code = wire.shortfall(job)
            return problem(NOT_DONE, message, self._headers, wire.error(NOT_DONE, message, code))
        body = self._envelope(job).whole(job.result or "", wire.finish_reason(job), self._usage())
        return JSONResponse(body, headers=self._headers)

    def stream(self, with_usage: bool) -> Response:
        async def events() -> AsyncIterator[str]:
            try:
                async for chunk in self._chunks(with_usage):
                    yield json.dumps(chunk)
            except AndonError as error:
                yield json.dumps(wire.error(*explain(error)[:2]))
            yield "[DONE]"

        return EventSourceResponse(
            events(),
            headers=self._headers,
            ping=KEEP_ALIVE_S,
            sep="\n",
            send_timeout=STALLED_READER_S,
        )

    async def _chunks(self, with_usage: bool) -> AsyncIterator[Json]:
        """Only the verdict tells which words are the answer, so until then the agent's output goes as reasoning."""
        job, cursor = await self._wait(0), self._turn.first_attempt * output.ATTEMPT_SPAN
        yield self._envelope(job).chunk({"role": "assistant", "content": ""})
        while job.state in UNDER_WAY:
            piece = await output.read(self._gateway.store, self._gateway.executor, job.id, cursor, "text", KEEP_ALIVE_S)
            job, cursor = await self._wait(0), int(piece["next"] or cursor)
            if piece["text"] and job.state in UNDER_WAY:
                yield self._envelope(job).chunk({"reasoning_content": piece["text"]})
        await self._conversations.collect(self._turn)
        if job.state is not JobState.DONE:
            yield wire.error(NOT_DONE, *wire.shortfall(job))
            return
        yield self._envelope(job).chunk({"content": job.result or ""})
        yield self._envelope(job).chunk({}, wire.finish_reason(job))
        if with_usage and (usage := self._usage()):
            yield self._envelope(job).usage_chunk(usage)

    async def _wait(self, timeout_s: float) -> Job:
        job = await self._conversations.wait(self._turn, timeout_s)
        if self._gateway.store.closing:
            raise Busy(f"the gateway is stopping, and job {job.id} goes on; send the same request again", 5)
        return job

    def _usage(self) -> CompletionUsage | None:
        return wire.usage(self._conversations.usage(self._turn))

    def _envelope(self, job: Job) -> wire.CompletionHeader:
        return wire.CompletionHeader(f"chatcmpl-{job.id}-{self._turn.first_attempt}", self._created, job.agent)


def ready_made(request: wire.ChatRequest, text: str, now: float) -> Response:
    """An answer that took no job."""
    envelope = wire.CompletionHeader(f"chatcmpl-{new_id()}", int(now), request.model)
    usage = wire.usage({"input_tokens": 0, "output_tokens": 0})
    if not request.stream:
        return JSONResponse(envelope.whole(text, "stop", usage))
    chunks = [envelope.chunk({"role": "assistant", "content": text}), envelope.chunk({}, "stop")]
    if request.streams_usage:
        chunks.append(envelope.usage_chunk(usage))
    events = (f"data: {event}\n\n" for event in (*map(json.dumps, chunks), "[DONE]"))
    return Response("".join(events), media_type="text/event-stream")
