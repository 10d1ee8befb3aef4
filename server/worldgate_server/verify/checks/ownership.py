"""Only the owner of a token gets its values, and only the holder of a lease writes."""

from collections.abc import Iterator

from worldgate.v1.hooks_pb2 import ClaimHookRequest, GetHookByTokenRequest, ResumeHookRequest
from worldgate.v1.queue_pb2 import ExtendRequest, ReceiveRequest
from worldgate_server.verify.history import Case


def a_token_has_one_owner(case: Case) -> Iterator[str]:
    for call in case.accepted(GetHookByTokenRequest, final=True):
        run = case.runs.get(call.response.hook.run_id)
        if not run or run.view.HasField("completed_at"):
            yield f"The token {call.request.token} still belongs to a run that has ended."
    if case.workload != "token":
        return
    owner, winners = "", set()
    for call in case.accepted(ClaimHookRequest, ResumeHookRequest):
        if isinstance(call.request, ResumeHookRequest):
            if call.response.run_id != owner:
                yield f"A value went to {call.response.run_id}, while the owner was {owner or 'nobody'}."
        elif call.response.HasField("hook"):
            owner = call.request.run_id
            winners.add(owner)
    # One won the race, and must have lost the token to the forced claim.
    kept = [id for id in winners if id in case.runs and not case.runs[id].events("hook_disposed")]
    if len(winners) > 2 or len(kept) > 1:
        yield f"The runs {sorted(winners)} won one token, and {sorted(kept)} never lost it."


def a_lost_lease_writes_nothing(case: Case) -> Iterator[str]:
    lost, held = set(), ""
    for call in case.calls:
        request = call.request
        if call.refusal or call.final:
            continue
        if isinstance(request, ReceiveRequest):
            for delivery in call.response.deliveries:
                lost.add(held)
                held = delivery.lease_token
        shown = {getattr(request, "lease_token", ""), *getattr(request, "lease_tokens", ())} - {""}
        if isinstance(request, ExtendRequest):
            shown -= set(call.response.lost_lease_tokens)
        if shown & lost:
            yield f"{call.method} over {call.via} was accepted under a lost lease."
    for run_id, run in case.runs.items():
        if case.workload == "lease" and (run.steps or run.chunks):
            yield f"The run {run_id} holds what was written under a lost lease."
        if case.workload in ("workflow", "cancelled"):
            latest: dict[bytes, int] = {}
            for step, attempt, _ in map(bytes.split, run.chunks):
                if int(attempt) < latest.get(step, 0):
                    yield f"A step of {run_id} wrote a chunk after a later attempt had."
                latest[step] = int(attempt)
