"""A World that archives, and a way to read all that it has."""

import json
from contextlib import asynccontextmanager
from functools import partial

import zstandard

from tests.conformance import build as b
from tests.conformance import grpc_links
from tests.conformance.stored import Stored
from tests.conformance.transport import Refused
from tests.conformance.world import pages
from tests.support import eventually
from tests.world.bench import Bench, begin, child, done, failed, timer
from worldgate_server.store.audit import Audit

SETTINGS = {"retentions": json.dumps({"brief": "30d"})}
A_WHILE = 2 * b.HOUR
"""Longer than a run waits for the archive, and than an object stays once nothing refers to it."""


class Shelf(Bench):
    redis = store = namespace = None

    async def archive(self, *run_ids):
        await self.skip(A_WHILE)
        for run_id in run_ids:
            await eventually(partial(self.is_archived, run_id))

    async def is_archived(self, run_id):
        return (await self.run(run_id, omit_payloads=True)).archived

    def objects(self):
        """The text of each object of the archive."""
        folder = f"/{self.namespace}/runs/"
        return {
            path: zstandard.decompress(data) for path, data in self.store.contents().items() if folder in path
        }

    async def until_stored(self, condition):
        """Lets time pass until the text of all the archive's objects meets the condition."""

        async def look():
            await self.skip(A_WHILE)
            return condition(b"".join(self.objects().values()))

        await eventually(look, ignoring=(FileNotFoundError,))

    async def check(self):
        audit = Audit(self.redis.url, namespace=self.namespace)

        async def is_in_order():
            assert await audit.orphans() == []
            return True

        try:
            await eventually(is_in_order, timeout=20)
        finally:
            await audit.close()

    async def fill(self):
        """Makes finished runs with everything that a run can have, and returns their IDs."""
        await self.create("plain", input=b.payload(1))
        await self.append(
            "plain", *done("a#1", 1), *done("b#1", "x" * 3000), b.run_completed(data="y" * 3000)
        )
        await self.create("rich é/1", attributes={"shop": "s1", "tier": "gold"}, deployment_id="blue")
        await self.append(
            "rich é/1",
            b.hook_created("h1", token="t1", data="m" * 2000),
            b.hook_created("h2", token="t2"),
            b.hook_received("h1", data=5),
            b.hook_disposed("h2"),
            timer("w1", b.DAY),
            b.wait_created("w2"),
            b.wait_completed("w2"),
            b.state_set(data={"n": 1}),
            begin("s#1"),
            request_id="once",
        )
        await self.write_chunks(run_id="rich é/1", name="out", chunks=[b"a", b"b" * 3000, b"c"])
        await self.write_chunks(run_id="rich é/1", name="other", chunks=[b"d"], request_id="w")
        await self.close_stream(run_id="rich é/1", name="out")
        await self.append("rich é/1", b.run_failed(data="why"))
        await self.create("parent", child("kid"), workflow_name="other", attributes={"shop": "s1"})
        await self.append("kid", child("grandchild"))
        await self.append("grandchild", b.run_completed(data=1))
        await self.append("kid", b.run_completed(data=2))
        await self.append("parent", *failed("f#1"), b.run_failed(data="no"))
        await self.start("sent")
        await self.send_event(run_id="sent", name="item", payload=b.payload(1), request_id="e1")
        await self.terminate_run(run_id="sent", reason="enough")
        return ["plain", "rich é/1", "parent", "kid", "grandchild", "sent"]

    async def everything(self):
        """The answer to every read, without the mark of an archived run."""
        found = {}

        async def ask(method, items=None, **fields):
            call = partial(getattr(self, method), **fields)
            try:
                if items:
                    answers = [await pages(call, items, limit=n, descending=n == 2) for n in (2, 3)]
                else:
                    answers = [[[await call()]]]
            except Refused as refusal:
                answers = [[[refusal.reason]]]
            shown = [[[str(each) for each in page] for page in answer] for answer in answers]
            found[method, str(fields)] = (
                str(shown).replace("  archived: true\\n", "").replace("archived: true\\n", "")
            )
            return [each for page in answers[0] for each in page]

        for filters in (
            {},
            {"workflow_name": "flow"},
            {"statuses": ["RUN_STATUS_FAILED", "RUN_STATUS_PENDING"]},
        ):
            await ask("list_runs", "runs", **filters)
            for more in ({"attributes": {"shop": "s1"}}, {"deployment_id": "blue"}):
                await ask("search_runs", "runs", **filters, **more)
        await ask("search_runs", "runs", attributes={"$rootRunId": "parent"})
        await ask("list_attribute_keys", "keys")
        await ask("list_attribute_keys", "keys", workflow_name="other")
        for hook in await ask("list_hooks", "hooks"):
            await ask("get_hook", hook_id=hook.hook_id)
            await ask("get_hook_by_token", token=hook.token)
        for run in await ask("list_runs", "runs", omit_payloads=True):
            await ask("search_runs", "runs", start_time=run.created_at)
            ask_run = partial(ask, run_id=run.run_id)
            for method in "get_run", "wait_run", "get_run_state", "list_streams":
                await ask_run(method)
            if run.HasField("completed_at"):
                await ask_run("explain_run")
            await ask_run("list_events", "events")
            await ask_run("get_event", slot=2)
            await ask_run("list_hooks", "hooks")
            await ask_run("list_unread_events", "events")
            for step in await ask_run("list_steps", "steps"):
                await ask_run("get_step", step_id=step.step_id)
                await ask_run("list_events_by_correlation_id", "events", correlation_id=step.step_id)
            for wait in await ask_run("list_waits", "waits"):
                await ask_run("get_wait", wait_id=wait.wait_id)
            for name in "out", "other", "none":
                await ask_run("get_stream_info", name=name)
                await ask_run("get_chunks", name=name, start_index=-2)
        return found


@asynccontextmanager
async def opened(gateway, redis, store, namespace="default"):
    async with grpc_links.unary(gateway, namespace) as link:
        with redis.client() as client:
            shelf = Shelf(link, Stored(client, namespace))
            shelf.redis, shelf.store, shelf.namespace = redis, store, namespace
            yield shelf
