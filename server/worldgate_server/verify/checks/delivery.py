"""Chunks reach their readers, and messages their consumers."""

import json
from collections import Counter
from collections.abc import Iterator

from worldgate.v1.messages_pb2 import MESSAGE_STATE_DEAD
from worldgate.v1.queue_pb2 import EnqueueRequest, GetMessageRequest
from worldgate.v1.streams_pb2 import GetChunksRequest
from worldgate_server.verify.history import Case
from worldgate_server.verify.workloads import plans
from worldgate_server.verify.workloads.plans import Move


def readers_get_each_chunk_once(case: Case) -> Iterator[str]:
    for run_id, run in case.runs.items():
        if len(set(run.chunks)) != len(run.chunks):
            yield f"The stream of {run_id} holds a chunk twice."
        for step in run.steps:
            if step.step_name.startswith(Move.STREAM) and step.HasField("output"):
                written = [plans.chunk_of(step.step_id, step.attempt, n) for n in range(plans.CHUNKS)]
                if [chunk for chunk in run.chunks if chunk in written] != written:
                    yield f"The stream of {run_id} lacks what the step {step.step_id} wrote, in that order."
    if case.name not in case.runs:
        return
    stored = list(enumerate(case.runs[case.name].chunks))
    # Each page starts at the `next_index` of the one before, so right pages make a right whole.
    for call in case.accepted(GetChunksRequest):
        page, start = call.response, call.request.start_index
        end = start + len(page.chunks)
        if [(chunk.index, chunk.data) for chunk in page.chunks] != stored[
            start:end
        ] or page.next_index != end:
            yield f"A reader over {call.via} did not get the stored chunks from {start} on."
        elif page.done and not page.has_more and end != len(stored):
            yield f"A reader over {call.via} was told of the end after {end} of {len(stored)} chunks."


def every_message_is_settled(case: Case) -> Iterator[str]:
    ids: dict[str, set[str]] = {}
    bodies = {}
    for call in case.accepted(EnqueueRequest):
        for sent, enqueued in zip(call.request.messages, call.response.enqueued, strict=True):
            ids.setdefault(sent.key, set()).add(enqueued.message_id)
            bodies[sent.key] = json.loads(sent.body.data)
    left = {c.response.message.key: c.response.message for c in case.accepted(GetMessageRequest, final=True)}

    def attempts(kind: str, key: str) -> list[int]:
        return [note["attempt"] for note in case.noted(kind) if note["key"] == key]

    for key, body in bodies.items():
        delivered, acknowledged = attempts("delivery", key), attempts("acknowledged", key)
        if len(ids[key]) > 1:
            yield f"The key {key} made {len(ids[key])} messages."
        if key in left and left[key].state != MESSAGE_STATE_DEAD:
            yield f"The message {key} is neither acknowledged nor dead."
        if key not in left and not attempts("handled", key):
            yield f"The message {key} is gone, and no consumer finished it."
        if key not in left and body == Move.CHILD and key not in case.runs:
            yield f"The message {key} is gone, without the run that its acknowledgement starts."
        if acknowledged and (key in left or max(delivered) > min(acknowledged)):
            yield f"The message {key} came back after it was acknowledged."
        if max(Counter(delivered).values(), default=0) > 1:
            yield f"One attempt of the message {key} was delivered twice."
