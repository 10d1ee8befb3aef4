"""Whatever arrives at `/rpc`, the answer is a result or a clean error."""

import json

import cbor2
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.http.rpc import PATH
from worldgate.v1.log_pb2 import Event
from worldgate_server.transports.http.rpc import raw_json
from worldgate_server.transports.http.rpc.methods import METHODS

words = str.split
KINDS = [field.name for field in Event.DESCRIPTOR.oneofs_by_name["body"].fields]
DATA_KEYS = words("""
    changes key value stepName retryAfter resumeAt token force tokenRetentionUntil webhook response status
    header body method metadata input payload request responseTo conflictingRunId
""")
KEYS = words("""
    RunID StepID HookID WaitID EventID EventIDs Token Name WorkflowName Input Data Attributes Status
    Pagination Cursor Limit StartTime NotBefore Events Event Options EventCount InBandCount Changes Writer
    Items MessageID Chunk Chunks SessionID Sequence StartIndex CorrelationIDs Latest ResolveData
""")
TIMES = st.sampled_from(
    ["0001-01-01T00:00:00+09:00", "9999-12-31T23:59:59-09:00", "2100-01-01T00:00:00Z", "2100-01-01"]
)
SCALARS = st.one_of(
    st.none(), st.booleans(), st.integers(), st.floats(), st.text(max_size=4), st.just("r"), TIMES
)


def values(leaves, keys):
    def containers(inner):
        return st.lists(inner, max_size=3) | st.dictionaries(st.sampled_from(keys), inner, max_size=4)

    return st.recursive(leaves, containers, max_leaves=6)


DATA = st.dictionaries(st.sampled_from(DATA_KEYS), values(SCALARS | st.just("\ud800"), DATA_KEYS), max_size=4)
DATA_BYTES = DATA.map(lambda data: json.dumps(data).encode())
EVENTS = st.fixed_dictionaries(
    {"EventType": st.sampled_from(KINDS), "CorrelationID": st.just("c"), "Data": DATA_BYTES}
)
TAGGED = st.builds(cbor2.CBORTag, st.sampled_from([0, 1, 2, 4, 28, 29, 35, 64, 258]), SCALARS)
INPUTS = st.dictionaries(
    st.sampled_from(KEYS),
    values(SCALARS | st.binary(max_size=4) | DATA_BYTES | EVENTS | TAGGED, KEYS),
    max_size=5,
)


async def clean(rpc, body):
    answer = await rpc.raw(body)
    assert answer.keys() == {"output"} or answer["error"]["code"] in (
        "invalid_argument",
        "not_found",
        "conflict",
    )


async def test_any_input_to_any_method(rpc):
    await rpc("events.createRun", RunID="r", WorkflowName="w")

    @settings(max_examples=600)
    @given(st.sampled_from(sorted(METHODS)), INPUTS)
    def collect(method, input):
        bodies.append(cbor2.dumps({"method": method, "input": {"RunID": "r", **input}}))

    bodies = []
    collect()
    for body in bodies:
        await clean(rpc, body)


async def test_any_event_is_refused_or_reads_back(rpc):
    @settings(max_examples=300)
    @given(EVENTS)
    def collect(event):
        events.append(event)

    events = []
    collect()
    for number, event in enumerate(events):
        await rpc("events.createRun", RunID=str(number), WorkflowName="w")
        await clean(
            rpc, cbor2.dumps({"method": "events.create", "input": {"RunID": str(number), "Event": event}})
        )
        for stored in (await rpc("events.list", RunID=str(number)))["Data"]:
            assert isinstance(json.loads(stored["Data"] or "{}"), dict)


async def test_damaged_envelopes(rpc, http):
    whole = {
        "method": "runs.list",
        "input": {"Status": ["failed"], "Pagination": {"Limit": 70_000, "Cursor": ""}},
    }

    @settings(max_examples=400)
    @given(st.integers(0, 90), st.integers(0, 3), st.binary(max_size=9))
    def collect(at, dropped, inserted):
        damage.append(lambda body: body[:at] + inserted + body[at + dropped :])

    damage = []
    collect()
    for spoil in damage:
        await clean(rpc, spoil(cbor2.dumps(whole)))
        body = spoil(json.dumps(whole).encode())
        answer = (await http.post(PATH, content=body, headers={"content-type": "application/json"})).json()
        assert "output" in answer or answer["error"]["code"] == "invalid_argument"


JSON_VALUES = values(
    SCALARS.filter(lambda value: not isinstance(value, float)) | st.text('{}[]:," \\'), ["a", ":"]
)


@given(st.dictionaries(st.text('{}:," \\é'), JSON_VALUES), st.sampled_from([None, 0, 2]))
def test_an_object_comes_apart_and_together_unchanged(value, indent):
    members = raw_json.members(raw_json.text_of(json.dumps(value, indent=indent).encode()))
    assert {key: json.loads(text) for key, text in members.items()} == value
    assert json.loads(raw_json.join(members)) == value
