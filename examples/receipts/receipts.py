"""A message comes twice. A receipt, written in the same transaction as the effect, makes that harmless.

With `worldgate dev` running in this folder: `python receipts.py`.
"""

import asyncio
import logging
import sqlite3
import uuid

from worldgate import Batch, Client, Message, Worker, consumer

database = sqlite3.connect(":memory:")
database.executescript("""
    CREATE TABLE captions (consumer TEXT, text TEXT);
    CREATE TABLE receipts (command_id TEXT PRIMARY KEY);
""")


@consumer("careless")
async def without_receipts(batch: Batch[str]) -> None:
    for message in batch:
        with database:
            database.execute("INSERT INTO captions VALUES ('careless', ?)", [message.body])
        fail_once_before_acknowledging(message)


@consumer("careful")
async def with_receipts(batch: Batch[str]) -> None:
    for message in batch:
        with database:
            receipt = database.execute("INSERT OR IGNORE INTO receipts VALUES (?)", [message.id])
            if receipt.rowcount:
                database.execute("INSERT INTO captions VALUES ('careful', ?)", [message.body])
        fail_once_before_acknowledging(message)


def fail_once_before_acknowledging(message: Message[str]) -> None:
    if message.attempt == 1:
        raise ConnectionError("staged for the example")


async def main() -> None:
    logging.getLogger("worldgate").setLevel(logging.ERROR)
    async with Client() as client, Worker([without_receipts, with_receipts]):
        for name in ("careless", "careful"):
            queue = client.queue(name)
            await queue.send("A cat on a wall", id=f"cmd-{uuid.uuid4()}")
            while (depth := await queue.depth()).ready + depth.leased + depth.delayed:
                await asyncio.sleep(0.05)
            (count,) = database.execute("SELECT count(*) FROM captions WHERE consumer = ?", [name]).fetchone()
            print(f"Captions saved by the {name} consumer: {count}")


if __name__ == "__main__":
    asyncio.run(main())
