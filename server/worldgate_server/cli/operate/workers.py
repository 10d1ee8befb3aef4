"""`worldgate workers`"""

from worldgate.v1 import queue_pb2 as pb
from worldgate_server.cli.operate.remote import Session
from worldgate_server.cli.operate.wording import relative


async def workers(session: Session) -> None:
    """List the connected workers and what they serve."""
    response = await session.client.call(pb.ListWorkersRequest(), pb.ListWorkersResponse)
    await session.output.listing(
        response.workers,
        ("Worker", "Seen", "Serves"),
        lambda worker: (
            worker.worker_id,
            relative(worker.last_seen_at),
            "; ".join(map(_work, worker.serves)),
        ),
        empty="No worker is connected. 'worldgate worker MODULE' starts one.",
    )
    if response.truncated:
        session.output.note("The list was too long, and is cut.")


def _work(serving: pb.Serving) -> str:
    what = ", ".join(serving.workflow_names) or (
        f"all {serving.sdk} workflows" if serving.sdk else "messages"
    )
    deployment = f" in {serving.deployment_id}" if serving.deployment_id else ""
    return f"{what} on {', '.join(serving.queues)}{deployment}"
