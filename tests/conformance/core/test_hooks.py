from functools import partial

import pytest

from tests.conformance import build as b
from tests.conformance.world import every, pages

REQUEST = {"request": {"method": "POST", "url": "/", "header": {}, "body": ""}}
RESPONSE = {"response": {"status": 200}}


def request(hook_id):
    return b.hook_received(hook_id, data=REQUEST, request=True)


def response(hook_id, slot):
    return b.hook_received(hook_id, data=RESPONSE, response_to=slot)


def named(reference):
    return reference.run_id, reference.hook_id


async def assert_free(world, token):
    with world.refused("HOOK_NOT_FOUND"):
        await world.owner(token)


async def test_a_claim_needs_a_token_and_an_unfinished_run(world):
    await world.create("r")
    await world.create("finished", b.run_completed())
    with world.refused("INVALID_ARGUMENT"):
        await world.append("r", b.hook_created("h"))
    with world.refused("RUN_NOT_FOUND"):
        await world.append("unknown", b.hook_created("h", token="t"))
    with world.refused("RUN_FINISHED"):
        await world.append("finished", b.hook_created("h", token="t"))


async def test_a_hook_reads_back_by_id_and_by_token(world):
    await world.create("r", workflow_name="approve", deployment_id="dpl_blue")
    claimed = await world.outcome("r", b.hook_created("h", token="t", data={"for": "review"}))
    for hook in claimed.hook, await world.hook("h"), await world.owner("t"):
        assert (*named(hook), hook.token) == ("r", "h", "t")
        assert (hook.workflow_name, hook.deployment_id) == ("approve", "dpl_blue")
        assert b.value(hook.metadata) == {"for": "review"}
    listed = (await world.list_hooks(omit_payloads=True)).hooks[0]
    for hook in listed, await world.hook("h", omit_payloads=True), await world.owner("t", omit_payloads=True):
        assert not hook.HasField("metadata")
    with world.refused("HOOK_NOT_FOUND"):
        await world.hook("unknown")


async def test_claiming_an_owned_token_records_a_conflict_that_names_the_owner(world):
    await world.create("owner", b.hook_created("first", token="t"))
    await world.create("r")
    lost = await world.outcome("r", b.hook_created("second", token="t"))
    assert lost.hook_conflict
    assert not lost.HasField("hook")
    assert (await world.log())[1:] == [lost.event]
    assert (lost.event.hook_conflict.token, lost.event.hook_conflict.conflicting_run_id) == ("t", "owner")
    assert named(await world.owner("t")) == ("owner", "first")
    with world.refused("HOOK_NOT_FOUND"):
        await world.hook("second")


async def test_a_plain_hook_takes_any_payload_and_keeps_its_token(world):
    await world.create("r", b.hook_created("h", token="t"), request("h"), request("h"), response("h", 3))
    await world.resume_hook(token="t", payload=b.payload(REQUEST))
    hook, log = await world.owner("t"), await world.log()
    assert b.kinds(log[2:]) == ["hook_received"] * 4
    assert (hook.request_slot, hook.received_at) == (0, log[-1].created_at)
    assert not hook.HasField("disposed_at")


async def test_hooks_list_and_page_in_order_of_creation(world):
    await world.create("r", *(b.hook_created(name, token=name) for name in "cab"), b.hook_disposed("c"))
    await world.create("second", b.hook_created("0", token="0"))
    listing = partial(world.list_hooks, run_id="r")
    found = await pages(listing, "hooks", limit=2)
    assert [[hook.hook_id for hook in page] for page in found] == [["c", "a"], ["b"]]
    assert [hook.hook_id for hook in await every(listing, "hooks", limit=2, descending=True)] == list("bac")
    assert [hook.hook_id for hook in await every(world.list_hooks, "hooks", limit=3)] == list("cab0")
    assert not (await listing(run_id="unknown")).hooks


async def test_disposal_frees_the_token_and_a_second_is_a_replay(world):
    await world.create("r", b.hook_created("h", token="t"))
    first = await world.outcome("r", b.hook_disposed("h"))
    await assert_free(world, "t")
    assert (await world.hook("h")).disposed_at == first.event.created_at
    with world.refused("HOOK_NOT_ACTIVE"):
        await world.append("r", b.hook_received("h", data=1))
    await world.append("r", b.hook_created("next", token="t"))
    second = await world.outcome("r", b.hook_disposed("h"))
    assert (second.replayed, second.event) == (True, first.event)
    assert (await world.owner("t")).hook_id == "next"


async def test_an_unknown_hook_or_another_runs_takes_no_event(world):
    await world.create("owner", b.hook_created("theirs", token="t"))
    await world.create("r")
    for event in b.hook_disposed, b.hook_received:
        for hook_id in "unknown", "theirs":
            with world.refused("HOOK_NOT_ACTIVE"):
                await world.append("r", event(hook_id))


async def test_a_forced_claim_disposes_the_owner_and_each_side_names_the_other(world):
    await world.create("loser", b.hook_created("old", token="t"))
    await world.create("r")
    won = await world.append("r", b.hook_created("new", token="t", force=True), fence=0)
    assert (won.allocated, won.fence, (await world.run("loser")).fence) == (1, 1, 0)
    assert named(won.outcomes[0].event.hook_created.claimed_from) == ("loser", "old")
    assert named((await world.owner("t")).claimed_from) == ("loser", "old")
    disposal = (await world.log("loser"))[-1]
    assert (disposal.slot, disposal.correlation_id) == (3, "old")
    assert named(disposal.hook_disposed.claimed_by) == ("r", "new")
    assert named((await world.hook("old")).claimed_by) == ("r", "new")
    with world.refused("HOOK_TAKEN_OVER"):
        await world.append("loser", b.hook_received("old", data=1))


async def test_a_forced_claim_within_a_run_takes_two_slots(world):
    await world.create("r", b.hook_created("old", token="t"))
    won = await world.append("r", b.hook_created("new", token="t", force=True), fence=0)
    assert (won.allocated, won.fence, won.outcomes[0].slot) == (2, 2, 4)
    (disposal,) = won.missed
    assert (disposal.slot, disposal.correlation_id) == (3, "old")
    assert named(disposal.hook_disposed.claimed_by) == ("r", "new")
    assert b.kinds(await world.log())[2:] == ["hook_disposed", "hook_created"]


async def test_a_forced_claim_adds_nothing_to_a_finished_owners_log(world):
    now = b.when((await world.create("finished")).run.created_at)
    await world.append("finished", b.hook_created("old", token="t", token_retention_until=now + b.HOUR))
    await world.append("finished", b.run_completed())
    before = await world.log("finished")
    await world.create("r", b.hook_created("new", token="t", force=True))
    assert named((await world.owner("t")).claimed_from) == ("finished", "old")
    assert await world.log("finished") == before


async def test_disposing_a_hook_that_lost_its_token_keeps_the_record_of_who_took_it(world):
    await world.create("loser", b.hook_created("old", token="t"))
    await world.create("r", b.hook_created("new", token="t", force=True))
    assert (await world.outcome("loser", b.hook_disposed("old"))).replayed
    assert named((await world.hook("old")).claimed_by) == ("r", "new")
    assert named(await world.owner("t")) == ("r", "new")


async def test_an_unfinished_run_keeps_its_token_past_the_retention_time(world, skip):
    now = b.when((await world.create("r")).run.created_at)
    await world.append("r", b.hook_created("h", token="t", token_retention_until=now + b.HOUR))
    await skip(2 * b.HOUR)
    await world.create("rival")
    assert (await world.outcome("rival", b.hook_created("early", token="t"))).hook_conflict
    assert (await world.owner("t")).hook_id == "h"
    await world.append("r", b.run_completed())
    await assert_free(world, "t")


async def test_a_finished_run_keeps_its_token_until_the_retention_time(world, skip):
    now = b.when((await world.create("r")).run.created_at)
    await world.append("r", b.hook_created("h", token="t", token_retention_until=now + b.HOUR))
    await world.append("r", b.run_completed())
    await world.create("rival")
    assert (await world.outcome("rival", b.hook_created("next", token="t"))).hook_conflict
    with world.refused("RUN_FINISHED"):
        await world.resume_hook(token="t", payload=b.payload(1))
    await skip(2 * b.HOUR)
    await assert_free(world, "t")
    await world.append("rival", b.hook_created("next", token="t"))
    assert named(await world.owner("t")) == ("rival", "next")


async def test_a_manual_webhook_takes_a_request_and_then_a_response(world):
    await world.create("r", b.hook_created("h", token="t", webhook={"manual": True}))
    slot = (await world.outcome("r", request("h"))).slot
    assert (await world.owner("t")).request_slot == slot
    with world.refused("HOOK_NOT_ACTIVE"):
        await world.append("r", request("h"))
    answered = await world.outcome("r", response("h", slot))
    await assert_free(world, "t")
    assert (await world.hook("h")).disposed_at == answered.event.created_at
    assert "hook_disposed" not in b.kinds(await world.log())


@pytest.mark.parametrize("retained", [False, True], ids=["plain", "retained"])
async def test_a_response_that_is_early_misaddressed_or_second_is_refused(world, retained):
    now = b.when((await world.create("r")).run.created_at)
    until = now + b.HOUR if retained else None
    await world.append(
        "r", b.hook_created("h", token="t", webhook={"manual": True}, token_retention_until=until)
    )
    with world.refused("HOOK_NOT_ACTIVE"):
        await world.append("r", response("h", 3))
    await world.append("r", request("h"))
    with world.refused("HOOK_NOT_ACTIVE"):
        await world.append("r", response("h", 2))
    await world.append("r", response("h", 3))
    with world.refused("HOOK_NOT_ACTIVE"):
        await world.append("r", response("h", 3))
    await assert_free(world, "t")


async def test_a_webhook_that_is_not_manual_frees_its_token_on_its_request(world):
    await world.create("r", b.hook_created("h", token="t", webhook={}), request("h"))
    await assert_free(world, "t")
    for event in request("h"), response("h", 3):
        with world.refused("HOOK_NOT_ACTIVE"):
            await world.append("r", event)
    assert not (await world.outcome("r", b.hook_disposed("h"))).replayed
