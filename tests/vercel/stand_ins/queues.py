"""Vercel's own queue server, with what it lacks: tokens, failures, deleted deployments and callbacks."""

import asyncio
import json
from dataclasses import dataclass, field

from starlette.requests import Request
from starlette.responses import JSONResponse
from vercel.queue.embedded import create_embedded_queue_app

TOKEN = "oidc-token"
GROUP = "function"


@dataclass
class Fault:
    """The answer to the next `times` calls of one kind. With no `status` there is never an answer."""

    call: str
    status: int | None
    headers: dict = field(default_factory=dict)
    carried_out: bool = False
    times: float = 1


class VercelQueues:
    def __init__(self, clock):
        self.vendor = create_embedded_queue_app()
        self.vendor.state.clock = clock
        self.tokens = {TOKEN}
        self.deleted_deployments = set()
        self.faults = []
        self.seconds_between_polls = 0
        self.calls = []
        """Each call's kind, headers and body."""

    @property
    def messages(self):
        """What is stored, without dropped duplicates."""
        return [message for message in self.vendor.state.messages if not message.duplicate_of]

    def unacknowledged(self, group=GROUP):
        return [message for message in self.messages if not message.acknowledged_for(group)]

    def made(self, kind):
        return [(headers, body) for call, headers, body in self.calls if call == kind]

    def hidings(self):
        return [json.loads(body)["visibilityTimeoutSeconds"] for _, body in self.made("hide")]

    def next_push(self, topic, form="inline", *, lease=60, deployment=None):
        """The headers and body of the callback for the next visible message, if there is one."""
        server = self.vendor.server
        if form == "inline":
            push = server.push_delivery(topic, GROUP, lease_seconds=lease, deployment=deployment)
            return push and (push.headers, push.body)
        for message in server.visible_messages(topic, GROUP, deployment):
            if form == "routing-only":
                routing = {"queuename": topic, "consumergroup": GROUP, "messageid": message.message_id}
                headers = {f"ce-vqs{name}": value for name, value in routing.items()}
                return {"ce-type": "com.vercel.queue.v2beta", **headers}, b""
            data = {"queueName": topic, "consumerGroup": GROUP, "messageId": message.message_id}
            event = {"type": "com.vercel.queue.v1beta", "source": "/topic", "id": "1", "data": data}
            return {"content-type": "application/cloudevents+json"}, json.dumps(event).encode()
        return None

    async def __call__(self, scope, receive, send):
        request = Request(scope, receive)
        body, kind = await request.body(), _kind(request)
        self.calls.append((kind, request.headers, body))
        if kind == "poll":
            self.vendor.state.clock.skipped += self.seconds_between_polls

        async def replay():
            return {"type": "http.request", "body": body}

        async def discard(_):
            pass

        # The vendor's app decodes the path itself, and a receipt may hold a slash.
        inner = {**scope, "path": scope["raw_path"].decode()}
        if refusal := self._refusal(kind, request.headers):
            return await refusal(scope, receive, send)
        fault = next((fault for fault in self.faults if fault.call == kind and fault.times), None)
        if fault is None:
            return await self.vendor(inner, replay, send)
        fault.times -= 1
        if fault.carried_out:
            await self.vendor(inner, replay, discard)
        if fault.status is None:
            return await asyncio.wait_for(receive(), 60)
        answer = {"deferred": True} if fault.status == 202 else {"error": "A staged failure"}
        await JSONResponse(answer, fault.status, fault.headers)(scope, receive, send)

    def _refusal(self, kind, headers):
        if headers.get("authorization", "").removeprefix("Bearer ") not in self.tokens:
            return JSONResponse({"error": "Invalid token"}, 401)
        if len(headers.get("vqs-idempotency-key", "")) > 256:
            return JSONResponse({"error": "The idempotency key is too long"}, 400)
        if kind == "publish" and headers.get("vqs-deployment-id") in self.deleted_deployments:
            return JSONResponse(
                {"error": "No consumers"}, 502, {"vqs-error-code": "consumer_discovery_failed"}
            )
        return None


def _kind(request):
    path = request.url.path
    if request.method != "POST":
        return {"DELETE": "ack", "PATCH": "hide"}[request.method]
    return "claim" if "/id/" in path else "poll" if "/consumer/" in path else "publish"
