"""An expense waits up to a week for someone to answer through a secret link.

With `worldgate dev` running in this folder: `python approval.py`, then run the `curl` line that it prints.
"""

import asyncio
from dataclasses import dataclass
from datetime import timedelta

from worldgate import Client, Step, WaitTimeout, WebhookResponse, Worker, current_step, workflow


@dataclass
class Expense:
    title: str
    euros: int


@workflow
async def approve_expense(step: Step, expense: Expense) -> str:
    # POST only, since mail scanners and link previews follow every link with GET.
    webhook = await step.webhook("decision", method="POST", manual=True)
    await step.do("ask", ask_manager, expense, webhook.url)
    try:
        request = await webhook.receive(timeout=timedelta(days=7))
    except WaitTimeout:
        return "expired"
    if request.body.strip().lower() != b"approve":
        await webhook.respond(WebhookResponse(body=f"Declined: {expense.title}\n"))
        return "declined"
    payment = await step.do("pay", pay, expense)
    await webhook.respond(WebhookResponse(body=f"Approved: {expense.title}, as {payment}\n"))
    return "paid"


def ask_manager(expense: Expense, url: str) -> None:
    """Your mail or chat message goes here."""
    print(f"{expense.title}, {expense.euros} euros. To approve:\n  curl -d approve {url}", flush=True)


def pay(expense: Expense) -> str:
    """Your payment provider goes here. Give it this key, so that a repeated attempt does not pay twice."""
    return f"payment {current_step().idempotency_key[:8]}"


async def main() -> None:
    async with Client() as client, Worker([approve_expense]):
        print("The expense is", await client.execute(approve_expense, Expense("Train to Lyon", 84)))


if __name__ == "__main__":
    asyncio.run(main())
