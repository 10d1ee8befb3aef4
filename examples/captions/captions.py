"""Captions a photo, long after the request that asked for it has been answered.

Run it with `worldgate dev` and `worldgate worker captions`, or watch it survive a crash with `make demo`.
"""

import time
from dataclasses import dataclass
from datetime import timedelta
from pathlib import Path

from worldgate import Batch, Client, Retry, Step, consumer, current_step, workflow

client = Client()


@dataclass
class Photo:
    name: str
    wide: bool


async def handle_upload(photo: str, command_id: str) -> str:
    """The web request: it enqueues a command and answers at once."""
    await client.queue("photos").send(photo, id=command_id)
    return "202 Accepted"


@consumer("photos")
async def on_photos(batch: Batch[str]) -> None:
    for message in batch:
        # The command ID names the run, so a second delivery finds the run that the first one started.
        # `message.ack_and_start` would do both in one commit; they are apart here to fail in between.
        run = await client.start(caption, message.body, id=message.id)
        print(f"delivery {message.attempt} of the command: its run is {run.id}", flush=True)
        if message.attempt == 1:
            raise ConnectionError("a failure before the acknowledgement, staged for the example")


@workflow
async def caption(step: Step, name: str) -> str:
    photo = await step.do("read", read, name)
    text = await step.do("model", describe, photo, retry=Retry(attempts=5, delay=timedelta(seconds=1)))
    await step.sleep("review period", timedelta(seconds=2))  # A month would cost no more.
    await step.do("store", store, photo, text)
    return text


def read(name: str) -> Photo:
    print(f"reading {name}", flush=True)
    return Photo(name, wide=True)


def describe(photo: Photo) -> str:
    """YOUR MODEL GOES HERE. This stand-in is slow, and fails the first time."""
    if current_step().attempt == 1:
        raise TimeoutError("the model is overloaded")
    print(f"asking the model about {photo.name}", flush=True)
    time.sleep(2)
    return f"A {Path(photo.name).stem}, in {'landscape' if photo.wide else 'portrait'}"


def store(photo: Photo, text: str) -> None:
    """Writing the same file twice does no harm, which is what a step needs."""
    Path(f"{Path(photo.name).stem}.txt").write_text(text)
    print(f"storing the caption of {photo.name}", flush=True)
