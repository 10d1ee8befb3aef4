"""The console's main jobs."""

import re

import pytest
from playwright.async_api import expect

from tests.clients.python.cli import flows
from tests.clients.python.cli.flows import HOSTILE
from tests.conformance import build as b
from tests.console.pages import button, card, retype, row
from tests.support import TOKEN, WORLDGATE, Process, eventually, mint
from tests.support.processes import READY
from tests.typed import flows as typed_flows
from tests.typed.services import TEA
from worldgate import RunFailed, Worker

pytestmark = pytest.mark.slow


async def failed_order(client, number, **options):
    run = await client.start(flows.order, number, **options)
    with pytest.raises(RunFailed):
        await run.result()
    return run


async def test_an_operator_signs_in_finds_a_failed_run_and_retries_it(page, site, namespace, client):
    await client.execute(flows.echo, id="fine")
    await failed_order(client, "visa", id="order/7 #?+%")
    await page.goto(site)
    await page.get_by_label("Namespace").fill(namespace)
    await page.get_by_label("Token").fill("wrong")
    await page.keyboard.press("Enter")
    await expect(page.get_by_role("alert")).to_have_text("The token is not valid.")
    await page.get_by_label("Token").fill(TOKEN)
    await page.keyboard.press("Enter")

    await expect(page.locator("tbody tr")).to_have_count(2)
    await page.get_by_role("radio", name="failed").check()
    await expect(page.locator("tbody tr")).to_have_count(1)
    await page.get_by_role("link", name="order/7 #?+%").press("Enter")
    await expect(page.locator(".cause")).to_contain_text("The card visa was declined")
    await expect(page.get_by_label("Details")).to_contain_text("Traceback")

    flows.repaired.add("visa")
    await button(page, "Retry").click()
    await expect(page.locator(".badge")).to_have_text("completed")
    await expect(card(page, "Output")).to_contain_text('"paid"')


async def test_protobuf_messages_are_shown_as_json(page, visit, client):
    async with Worker([typed_flows], client=client):
        await client.execute(typed_flows.checkout, TEA, id="order")
    await visit("runs/order")
    await expect(card(page, "Input")).to_contain_text('"sku": "tea"')
    await expect(page.locator(".pair:visible")).to_have_count(1)
    await expect(card(page, "Output")).to_contain_text('"totalCents": "900"')


async def test_a_refused_retry_offers_a_rewind_and_undone_work_is_marked(page, visit, client):
    run = await client.start(flows.saga, "lamp")
    await visit(f"runs/{run.id}")
    await expect(page.locator(".cause")).to_contain_text("refund#1")
    await expect(page.locator(".cause")).not_to_contain_text("then retry the run")
    await button(page, "Retry").click()
    await expect(page.get_by_role("dialog")).to_contain_text("refund#1")
    await expect(page.get_by_role("dialog")).not_to_contain_text("from_step")
    await page.get_by_label("Rewind to the step").fill("charge")
    await page.keyboard.press("Enter")
    await expect(page.get_by_role("dialog", name="Rewind this run?")).to_contain_text(
        "charge#1 (done before)"
    )
    assert await run.status() == "failed"

    flows.repaired.add("lamp")
    await button(page, "Rewind run").click()
    await expect(page.locator(".badge")).to_have_text("completed")
    await expect(page.locator(".tag", has_text="undone")).to_have_count(3)


async def test_a_run_that_waits_to_clean_up_can_be_terminated(page, visit, world):
    naps = [b.wait_created(f"sleep:nap#{n}", delay=b.DAY, automatic=True) for n in (1, 2)]
    await world.append("r", b.run_started(), *naps, lease_token=await world.hold(), ack=True)
    await visit("runs/r")
    await button(page.locator(".cause", has_text="nap#2"), "End this sleep").click()
    await button(page, "End it now").click()
    await expect(page.locator(".toast")).to_have_text("The run was woken.")
    assert [e.correlation_id for e in await world.log() if e.HasField("wait_completed")] == ["sleep:nap#2"]

    for verb, status in ("Cancel", "running"), ("Terminate", "cancelling"):
        await expect(page.locator(".badge")).to_have_text(status)
        await expect(button(page, "Terminate")).to_be_visible()
        await button(page, verb).click()
        await button(page, f"{verb} run").click()
    await expect(page.locator(".badge")).to_have_text("cancelled")


async def test_the_page_follows_a_fresh_log_and_a_rewound_stream(page, visit, client):
    run = await client.start(flows.counter)
    await visit(f"runs/{run.id}?tab=events")
    await expect(page.locator(".log")).to_contain_text("wait_created")
    await run.request("add", 5)
    await expect(page.locator(".facts")).to_contain_text("Continued as newonce")
    await expect(row(page, "state_set")).to_contain_text("carried over")
    await expect(card(page, "State")).to_contain_text('"total": 5')
    await run.request("add", 2)
    await expect(card(page, "State")).to_contain_text('"total": 7')
    await expect(card(page, "Input of the latest continuation").locator("pre")).to_have_text("7")

    run = await client.start(flows.stutter, "text")
    await visit(f"runs/{run.id}?tab=streams")
    await expect(page.locator(".stream")).to_have_text("try 1")
    flows.repaired.add("text")
    await expect(page.locator(".stream")).to_have_text("try 2")


async def test_dev_prints_a_link_that_signs_in_and_leaves_the_address_bar(page, tmp_path):
    command = (*WORLDGATE, "dev", "--grpc-port", "0", "--http-port", "0")
    with Process(*command, cwd=tmp_path, env={"WORLDGATE_TOKEN": TOKEN}, ready=READY) as dev:
        assert TOKEN not in dev.output
        await page.goto(re.search(r"http://\S+#token=\S+", dev.output)[0])
        await expect(page.get_by_text("No runs yet")).to_be_visible()
        assert "token" not in page.url
        await button(page, "Sign out").click()
        await page.reload()
        await expect(button(page, "Sign in")).to_be_visible()
        dev.stop()


async def test_filters_are_live_and_their_address_can_be_shared(page, visit, world):
    await world.start("a", attributes={"shop": "x=1"})
    await world.start("b", attributes={"shop": "x=1"}, workflow_name="other")
    await world.start("c")
    await visit("runs")
    for label, value in ("Workflow", "flow"), ("Attribute", "shop=x=1"):
        await retype(page.get_by_label(label), value)
        await page.keyboard.press("Enter")
    await page.get_by_label("Created", exact=True).select_option("Last hour")
    await expect(page.locator("a.id")).to_have_text(["a"])
    await page.locator("a.id").focus()
    await world.start("d", attributes={"shop": "x=1"})
    await expect(page.locator("a.id")).to_have_text(["d", "a"])
    await page.keyboard.press("ArrowUp")
    await expect(page.locator("a.id").first).to_be_focused()

    other_tab = await page.context.new_page()
    await other_tab.goto(page.url)
    await expect(other_tab.locator("a.id")).to_have_text(["d", "a"])
    await other_tab.goto(f"{page.url}&to=2020-01-01T00:00:00Z")
    await expect(other_tab.get_by_text("No runs match")).to_be_visible()


async def test_a_waiting_run_gets_its_event_and_another_is_cancelled(page, visit, client):
    run, other = [await client.start(flows.approval, id=name) for name in "ab"]
    await visit("runs/a")
    await button(page, "Send it").click()
    await expect(page.get_by_label("Value")).to_be_focused()
    await button(page, "Send").click()
    await expect(page.locator("textarea:invalid")).to_be_visible()
    await page.get_by_label("Value").fill(" ")
    await button(page, "Send").click()
    await expect(page.get_by_role("dialog")).to_contain_text("not JSON")
    await page.get_by_label("Value").fill("yes")
    await button(page, "Send").click()
    await expect(page.get_by_role("dialog")).to_contain_text("not JSON")
    await page.get_by_label("Value").fill('{"é": 9007199254740993}')
    await button(page, "Send").click()
    assert await run.result() == {"é": 9007199254740993}
    await expect(card(page, "Output")).to_contain_text('"é": 9007199254740993')

    await visit("runs/b")
    await button(page, "Cancel").click()
    await page.get_by_label("Reason").fill("stale")
    await page.keyboard.press("Enter")
    await expect(page.locator(".cause", has_text="Cancelled: stale")).to_be_visible()
    assert await other.status() == "cancelled"


async def test_a_dead_letter_is_redriven_by_an_admin_only(page, visit, client):
    await client.queue("mail").send("ann")
    await visit("queues", mint("read"))
    await page.get_by_role("link", name="mail").click()
    await expect(page.get_by_text("No mailbox for ann")).to_be_visible()
    await button(page, "Redrive").click()
    await button(page.get_by_role("dialog"), "Redrive").click()
    await expect(page.get_by_role("dialog").get_by_role("alert")).to_contain_text("admin")

    flows.repaired.add("ann")
    await visit("queues/mail")
    await button(page, "Redrive").click()
    await button(page.get_by_role("dialog"), "Redrive").click()
    await expect(page.get_by_text("No dead letters")).to_be_visible()
    await eventually(lambda: flows.consumed == ["ann"])


async def test_only_the_confirmed_dead_letter_is_redriven_though_the_list_shifts(page, visit, client, world):
    await visit("queues/mail")
    for count, name in enumerate(["ann", "bob", "cy"], 1):
        await client.queue("mail").send(name)
        await expect(button(page, "Redrive")).to_have_count(count)
    ann, bob, cy = [each.message_id for each in (await world.list_dead_letters(queue="mail")).messages]
    flows.repaired.update(["ann", "bob", "cy"])
    dialog = page.get_by_role("dialog")
    await button(page, "Redrive").nth(1).dblclick()
    await expect(dialog.locator("dd")).to_have_text([bob])
    await expect(dialog.locator(".string")).to_have_text('"bob"')
    await world.redrive(queue="mail", message_ids=[ann])
    await button(dialog, "Redrive").hover()
    await expect(page.locator("td button", has_text="Redrive")).to_have_count(2)
    await button(dialog, "Redrive").click()
    await expect(dialog).to_have_count(0)
    assert [each.message_id for each in (await world.list_dead_letters(queue="mail")).messages] == [cy]


async def test_the_second_click_of_a_double_click_changes_nothing(page, visit, world):
    await world.create("r")
    await visit("runs/r")
    changes = []
    page.on(
        "request", lambda request: re.search("WakeRun|CancelRun", request.url) and changes.append(request)
    )

    async def second_click(target):
        await target.dispatch_event("click", {"detail": 2})

    await second_click(button(page, "Wake"))
    await button(page, "Cancel").click()
    await second_click(button(page, "Cancel run"))
    await page.get_by_label("Reason").fill("meant")
    await button(page, "Cancel run").click()
    await expect(page.locator(".cause", has_text="Cancelled: meant")).to_be_visible()
    assert len(changes) == 1


@pytest.mark.parametrize(
    "link", ["token={all}&namespace={name}", "namespace={name}&token={all}", "token={own}"]
)
async def test_a_sign_in_link_opens_its_namespace(page, site, namespace, world, link):
    await world.start("mine")
    fragment = link.format(all=TOKEN, own=mint("read", namespaces=[namespace]), name=namespace)
    await page.goto(f"{site}/#{fragment}")
    await expect(page.locator("a.id")).to_have_text(["mine"])
    assert page.url == f"{site}/#/runs?namespace={namespace}"


async def test_hostile_markup_stays_text_on_every_page(page, visit, client, world):
    markup = HOSTILE.partition("[")[0]
    await failed_order(client, HOSTILE, id=HOSTILE, attributes={"note": HOSTILE})
    await world.write_chunks(run_id=HOSTILE, name=HOSTILE, chunks=[HOSTILE.encode()])
    await world.due(queues=[HOSTILE], worker_id=HOSTILE)
    await client.queue("mail").send(HOSTILE)
    await world.set_schedule(name="s", spec={"start": {"workflow_name": markup}, "every": b.DAY})
    await world.send(queue="limited")
    await world.due(queues=["limited"], limit={"name": markup, "concurrency": 1})

    async def shows_it_as_text(selector):
        await expect(page.locator(selector).first).to_contain_text(markup)
        await expect(page.locator("main img, main script")).to_have_count(0)

    await visit("runs")
    await shows_it_as_text(".tag")
    await page.locator("a.id").click()
    for selector in "h1", ".cause", ".inspector", ".pair pre":
        await shows_it_as_text(selector)
    await page.get_by_role("tab", name="Streams").click()
    await shows_it_as_text(".stream")
    for path in "queues", "queues/mail", "schedules", "limits", "workers":
        await visit(path)
        await shows_it_as_text("table")


async def test_a_long_log_draws_few_rows_and_follows_the_keyboard(page, visit, world):
    await world.create("r")
    for first in range(0, 1200, 400):
        steps = [b.step_created(f"s#{n}", data=n) for n in range(first, first + 400)]
        await world.append("r", *steps)
    await visit("runs/r?tab=events")
    await expect(page.get_by_text("1,201 events")).to_be_visible()
    await page.get_by_role("listbox").press("End")
    await expect(page.get_by_label("Details").locator(".literal")).to_have_text("1199")
    assert await page.get_by_role("option").count() < 50
    await page.get_by_label("Filter events").fill("S#777")
    await expect(page.get_by_role("option")).to_have_count(1)


async def test_long_names_and_errors_fit_a_laptop_and_no_page_overflows_a_phone(page, visit, world):
    attributes = {"customer": "ada@example.com", "region": "europe-west", "shop": "lisbon"}
    started = await world.start(
        "", workflow_name=f"example.com/{'shop/' * 9}flows.Ship", attributes=attributes
    )
    await world.append(started.run.run_id, b.run_failed(data={"message": "The card was declined. " * 9}))

    def overflow(selector):
        return page.locator(selector).evaluate("box => box.scrollWidth - box.clientWidth")

    await page.set_viewport_size({"width": 1100, "height": 700})
    await visit("runs")
    await expect(page.locator("td .error")).to_be_in_viewport(ratio=1)
    assert await overflow("section.card") == 0
    await page.set_viewport_size({"width": 360, "height": 700})
    for path in "runs", f"runs/{started.run.run_id}", "queues/default", "workers":
        await visit(path)
        await expect(page.locator("td, .empty").first).to_be_visible()
        assert await overflow("html") == 0, path


async def test_an_empty_page_suggests_a_command_for_its_namespace(page, visit, namespace):
    await visit("runs")
    command = f"WORLDGATE_NAMESPACE={namespace} worldgate runs start WORKFLOW"
    await expect(page.locator(".empty code")).to_have_text(command)


async def test_a_stream_is_followed_live(page, visit, world):
    await world.create("r")
    await visit("runs/r?tab=streams")
    await page.evaluate("clearInterval(hurry)")
    await expect(page.get_by_text("No streams")).to_be_visible()
    for chunk, shown in (b"caf\xc3", "caf"), (b"\xa9", "café"):
        await world.write_chunks(run_id="r", name="out", chunks=[chunk])
        await expect(page.locator(".stream")).to_have_text(shown)
