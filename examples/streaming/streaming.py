"""A step streams a model's answer, and a reader that goes away comes back where it left off.

With `worldgate dev` running in this folder: `python streaming.py`.
"""

import asyncio
from collections.abc import AsyncIterator

from worldgate import Client, Step, Worker, current_step, workflow


async def model(question: str) -> AsyncIterator[str]:
    """YOUR MODEL GOES HERE. This stand-in has one answer."""
    for word in [
        "A",
        "stream",
        "keeps",
        "its",
        "chunks,",
        "so",
        "a",
        "reader",
        "can",
        "join",
        "late",
        "or",
        "come",
        "back.",
    ]:
        await asyncio.sleep(0.05)
        yield f"{word} "


async def generate(question: str) -> str:
    context = current_step()
    stream = context.stream("answer")
    if context.attempt > 1:
        # What the failed attempt wrote stays in the stream, so tell the readers.
        await stream.write("\n[starting again]\n")
    words = []
    async for word in model(question):
        words.append(word)
        await stream.write(word)
    return "".join(words).strip()


@workflow
async def answer(step: Step, question: str) -> str:
    return await step.do("generate", generate, question)


async def main() -> None:
    async with Client() as client, Worker([answer]):
        run = await client.start(answer, "What if the reader loses its connection?")
        seen = 0
        async for chunk in run.stream("answer"):
            print(chunk.decode(), end="", flush=True)
            seen += 1
            if seen == 5:
                break
        print("[reconnecting] ", end="")
        async for chunk in client.run(run.id).stream("answer", start=seen):
            print(chunk.decode(), end="", flush=True)
        print(f"\nRecorded: {await run.result()}")


if __name__ == "__main__":
    asyncio.run(main())
