"""Runs of random shapes, done by real workers. The client supplies what each waits for."""

import asyncio

from worldgate.v1 import hooks_pb2, runs_pb2
from worldgate.v1.views_pb2 import RUN_STATUS_RUNNING
from worldgate_server.verify.workloads import plans
from worldgate_server.verify.workloads.caller import WAIT, Caller, payload
from worldgate_server.verify.workloads.final_state import read_run
from worldgate_server.verify.workloads.plans import Move
from worldgate_server.verify.workloads.streams import read_to_end

_ENDINGS = (Move.FAIL, Move.HANG, Move.HANG_IN_CHILD)
_MOVES = [Move.STEP, Move.CHILD, *(move for move in Move if move not in _ENDINGS)]
_UNAIDED = [move for move in _MOVES if move not in (*plans.FROM_CLIENT, Move.STUMBLE)]


async def workflow(caller: Caller) -> None:
    """It completes or fails, and a few are deleted afterwards."""
    random = caller.random
    plan = random.choices(_MOVES, k=random.randint(1, 4)) + [Move.FAIL] * (random.random() < 0.1)
    deletes = random.random() < 0.1
    await _start(caller, plans.KEPT, plan)
    # A start that is still on its way would rightly make a deleted run again.
    deletes = deletes and not caller.repeated
    for place, move in enumerate(plan):
        await _supply(caller, move, place)
    if Move.STREAM in plan:
        await read_to_end(caller, end_with_run=True)
    await _wait_for_end(caller)
    if deletes:
        await read_run(caller, caller.case)
        await caller.call(runs_pb2.DeleteRunRequest(run_id=caller.case))


async def cancelled(caller: Caller) -> None:
    """It is cancelled wherever it has got to."""
    random = caller.random
    await _start(caller, plans.KEPT, [*random.choices(_UNAIDED, k=2), random.choice(_ENDINGS[1:])])
    await asyncio.sleep(random.random())
    await caller.call(runs_pb2.CancelRunRequest(run_id=caller.case))


async def expiring(caller: Caller) -> None:
    """Retention removes it, perhaps before its client has seen the end."""
    # A repeated start can rightly make it a second time, when its child's ID would be taken.
    moves = [move for move in _UNAIDED if move != Move.CHILD]
    await _start(caller, plans.FLEETING, caller.random.choices(moves, k=2))
    await _wait_for_end(caller, "RUN_NOT_FOUND")


async def _start(caller: Caller, name: str, plan: list[Move]) -> None:
    request = runs_pb2.StartRunRequest(
        run_id=caller.case,
        workflow_name=name,
        input=payload(plan),
        attributes={"case": caller.case},
        request_id=caller.new_id(),
    )
    await caller.call(request)


async def _supply(caller: Caller, move: Move, place: int) -> None:
    run_id, name, id = caller.case, plans.name_of(caller.case, place), caller.new_id()
    value = payload(name)
    if move == Move.EVENT:
        event = runs_pb2.SendEventRequest(run_id=run_id, name=f"{move}{place}", payload=value, request_id=id)
        await caller.call(event)
    elif move == Move.HOOK:
        await caller.poll(
            hooks_pb2.ResumeHookRequest(token=name, payload=value, request_id=id), "HOOK_NOT_FOUND"
        )
    elif move == Move.WEBHOOK:
        # If the answer to the webhook's one request is lost, the next try finds it closed.
        request = hooks_pb2.ResumeHookRequest(token=await _open_webhook(caller), payload=value, request=True)
        await caller.call(request, "HTTP_404")
    elif move == Move.STUMBLE:
        await _wait_for_end(caller)
        await caller.call(runs_pb2.RetryRunRequest(run_id=run_id, request_id=id))


async def _open_webhook(caller: Caller) -> str:
    while True:
        for hook in (await caller.call(hooks_pb2.ListHooksRequest(run_id=caller.case))).hooks:
            if hook.is_webhook and not hook.request_slot:
                return str(hook.token)
        await asyncio.sleep(0.3)


async def _wait_for_end(caller: Caller, *expected: str) -> None:
    request = runs_pb2.WaitRunRequest(run_id=caller.case, wait=WAIT)
    while (response := await caller.call(request, *expected)) and response.run.status <= RUN_STATUS_RUNNING:
        pass
