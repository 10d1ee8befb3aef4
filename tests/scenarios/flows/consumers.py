"""The consumers of the scenario suite."""

import os
import signal
from datetime import timedelta
from pathlib import Path

from tests.scenarios.flows.job import QUICK, Job, mark
from tests.scenarios.flows.steps import count
from worldgate import (
    Batch,
    consumer,
)


@consumer("jobs", batch_size=10, max_retries=2, retry_delay=QUICK)
async def on_jobs(batch: Batch[Job]) -> None:
    """Batches of 10, 2 retries, 10 ms apart. For each message in turn it marks `seen` with
    "<message ID> <attempt>", where the ID is the command ID, and then acts on the body's text:

    - "ack": acknowledges the message.
    - "retry": on attempts up to n, asks for this message alone to be retried in 10 ms.
    - "fail": on attempts up to n, fails the batch with "cannot handle <ID>", after every message's turn.
    - "crash": kills its own process with SIGKILL, unless the file `<dir>/gate` exists.
    - "start": acknowledges and starts `count` (input: the body; run ID: the command ID), in one commit.
    - "event": acknowledges and sends the run "target" the event "item" with the value n, in one commit.
    - "forward": acknowledges and sends the body to the queue "forwarded", in one commit.
    - anything else: nothing, so the message is acknowledged with its batch.
    """
    failure = ""
    for message in batch:
        job = message.body
        mark(job, "seen", f"{message.id} {message.attempt}")
        match job.text:
            case "ack":
                await message.ack()
            case "retry" if message.attempt <= job.n:
                await message.retry(delay=QUICK)
            case "fail" if message.attempt <= job.n:
                failure = f"cannot handle {message.id}"
            case "crash" if not Path(job.dir, "gate").exists():
                os.kill(os.getpid(), signal.SIGKILL)
            case "start":
                await message.ack_and_start(count, job)
            case "event":
                await message.ack_and_send_event("target", "item", job.n)
            case "forward":
                await message.ack_and_send("forwarded", job)
    if failure:
        raise OSError(failure)


@consumer("forwarded", batch_size=3, max_wait=timedelta(seconds=1))
async def on_forwarded(batch: Batch[Job]) -> None:
    """Batches of 3, waiting up to 1 s for one to fill. Marks `batches`, in the first message's dir, with the
    batch's size.
    """
    mark(batch[0].body, "batches", len(batch))


@consumer("disposable", max_retries=0, dead_letter=False)
async def on_disposable(batch: Batch[Job]) -> None:
    """No retries, and deletion in place of dead letters. Marks `seen` as `on_jobs` does, then fails."""
    for message in batch:
        mark(message.body, "seen", f"{message.id} {message.attempt}")
    raise OSError("cannot handle anything")
