"""QStash: delayed publishing, deduplication, cancelling and signed callbacks."""

import base64
import hashlib
import itertools
import re
import time
import uuid
from dataclasses import dataclass

import jwt
from starlette.requests import Request
from starlette.responses import JSONResponse, Response

TOKEN = "qstash-token"
CURRENT_KEY = "sig_the-current-signing-key-of-the-tests-and-no-other"
NEXT_KEY = "sig_the-next-signing-key-of-all-the-tests"


def signature(url, signed_body, key=CURRENT_KEY, *, algorithm="HS256", **changes):
    """A claim that is changed to None is left out."""
    now = int(time.time())
    digest = base64.urlsafe_b64encode(hashlib.sha256(signed_body).digest()).decode()
    claims = {"iss": "Upstash", "sub": url, "iat": now, "nbf": now, "exp": now + 300, "body": digest}
    claims |= {"jti": uuid.uuid4().hex, **changes}
    return jwt.encode({name: value for name, value in claims.items() if value is not None}, key, algorithm)


@dataclass
class Timer:
    id: str
    url: str
    body: bytes
    not_before: int
    retries: int


class QStash:
    def __init__(self, clock):
        self.max_delay = 7 * 86_400
        self.refusal = None
        """A status for every request."""
        self.timers = {}
        self.cancelled = []
        self.rung = 0
        self._clock = clock
        self._ids = itertools.count(1)
        self._deduplicated = {}

    async def ring(self, http):
        """Calls back for the timers that are due. One that fails stays."""
        for timer in [timer for timer in self.timers.values() if timer.not_before <= self._clock.time()]:
            headers = {"upstash-signature": signature(timer.url, timer.body), "upstash-message-id": timer.id}
            if (await http.post(timer.url, content=timer.body, headers=headers)).is_success:
                self.timers.pop(timer.id, None)
                self.rung += 1

    async def __call__(self, scope, receive, send):
        await (await self._answer(Request(scope, receive)))(scope, receive, send)

    async def _answer(self, request):
        path, headers = request.scope["path"], request.headers
        if headers.get("authorization") != f"Bearer {TOKEN}":
            return JSONResponse({"error": "invalid token"}, 401)
        if self.refusal:
            return JSONResponse({"error": "A staged failure"}, self.refusal)
        if request.method == "DELETE":
            if not (timer := self.timers.pop(path.removeprefix("/v2/messages/"), None)):
                return JSONResponse({"error": "message not found"}, 404)
            self.cancelled.append(timer.id)
            return Response(status_code=202)
        url, key = path.removeprefix("/v2/publish/"), headers.get("upstash-deduplication-id", "")
        not_before, retries = (
            int(headers.get("upstash-not-before", 0)),
            int(headers.get("upstash-retries", 3)),
        )
        if not re.match("https?://", url) or not re.fullmatch(r"[\w-]*", key) or retries > 5:
            return JSONResponse({"error": "invalid destination, deduplication ID or retries"}, 400)
        if not_before > self._clock.time() + self.max_delay:
            return JSONResponse({"error": f"quota maxDelay exceeded, current limit: {self.max_delay}"}, 412)
        if key in self._deduplicated:
            return JSONResponse({"messageId": self._deduplicated[key], "deduplicated": True}, 202)
        timer = Timer(f"msg_{next(self._ids)}_timer", url, await request.body(), not_before, retries)
        self.timers[timer.id] = timer
        if key:
            self._deduplicated[key] = timer.id
        return JSONResponse({"messageId": timer.id}, 201)
