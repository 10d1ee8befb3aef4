"""Whatever reaches the callback routes is read or refused, and never crashes its decoder."""

import json

from hypothesis import example, given
from hypothesis import strategies as st

from worldgate_server.vercel.callbacks import read_callback
from worldgate_server.vercel.calls import Reference

WORDS = st.sampled_from(
    ["id", "namespace", "generation", "type", "data", "queueName", "consumerGroup", "messageId"]
)
VALUES = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text() | st.sampled_from(["x", "\ud800"]),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(WORDS, inner),
    max_leaves=6,
)
EVENTS = st.fixed_dictionaries({"type": st.just("com.vercel.queue.v1beta"), "data": VALUES})
BODIES = st.binary() | (VALUES | EVENTS).map(lambda value: json.dumps(value).encode())
HEADER = st.text(st.characters(min_codepoint=32, max_codepoint=255))
TIMES = st.datetimes().map(str) | st.sampled_from(["0001-01-01T00:00:00", "9999-12-31T23:59:59-23:00"])
INLINE = st.fixed_dictionaries(
    {
        "ce-type": st.just("com.vercel.queue.v2beta"),
        **{f"ce-vqs{name}": st.just("x") for name in ("queuename", "consumergroup", "receipthandle")},
        "ce-vqsmessageid": HEADER,
        "ce-vqsdeliverycount": HEADER | st.integers().map(str),
        "ce-vqsvisibilitydeadline": HEADER | TIMES,
    },
    optional={"ce-vqsregion": HEADER},
)


@given(BODIES)
@example(b"[" * 100_000)
@example(b'{"id": "\\ud800"}')
def test_any_body_is_a_usable_reference_or_none(body):
    reference = Reference.parse(body)
    assert reference is None or Reference.parse(json.dumps(reference.as_json()).encode()) == reference


@given(INLINE | st.just({"content-type": "application/cloudevents+json"}), BODIES)
def test_any_callback_is_read_or_refused_with_a_reason(headers, body):
    try:
        callback = read_callback(headers, body, "")
    except ValueError as error:
        reason = str(error)
    else:
        reason = None
        assert callback.message_id.encode()
    assert reason is None or reason.startswith(("The callback", "The body"))
