import datetime

from google.protobuf import duration_pb2 as _duration_pb2
from google.protobuf import timestamp_pb2 as _timestamp_pb2
from worldgate.v1 import access_pb2 as _access_pb2
from google.protobuf import descriptor as _descriptor
from google.protobuf import message as _message
from collections.abc import Mapping as _Mapping
from typing import ClassVar as _ClassVar, Optional as _Optional, Union as _Union

DESCRIPTOR: _descriptor.FileDescriptor

class GetInfoRequest(_message.Message):
    __slots__ = ()
    def __init__(self) -> None: ...

class GetInfoResponse(_message.Message):
    __slots__ = ("version", "protocol_version", "base_url", "deployment_id", "max_payload_bytes", "max_request_bytes", "max_events_per_run")
    VERSION_FIELD_NUMBER: _ClassVar[int]
    PROTOCOL_VERSION_FIELD_NUMBER: _ClassVar[int]
    BASE_URL_FIELD_NUMBER: _ClassVar[int]
    DEPLOYMENT_ID_FIELD_NUMBER: _ClassVar[int]
    MAX_PAYLOAD_BYTES_FIELD_NUMBER: _ClassVar[int]
    MAX_REQUEST_BYTES_FIELD_NUMBER: _ClassVar[int]
    MAX_EVENTS_PER_RUN_FIELD_NUMBER: _ClassVar[int]
    version: str
    protocol_version: int
    base_url: str
    deployment_id: str
    max_payload_bytes: int
    max_request_bytes: int
    max_events_per_run: int
    def __init__(self, version: _Optional[str] = ..., protocol_version: _Optional[int] = ..., base_url: _Optional[str] = ..., deployment_id: _Optional[str] = ..., max_payload_bytes: _Optional[int] = ..., max_request_bytes: _Optional[int] = ..., max_events_per_run: _Optional[int] = ...) -> None: ...

class SkipTimeRequest(_message.Message):
    __slots__ = ("duration",)
    DURATION_FIELD_NUMBER: _ClassVar[int]
    duration: _duration_pb2.Duration
    def __init__(self, duration: _Optional[_Union[datetime.timedelta, _duration_pb2.Duration, _Mapping]] = ...) -> None: ...

class SkipTimeResponse(_message.Message):
    __slots__ = ("skipped", "now")
    SKIPPED_FIELD_NUMBER: _ClassVar[int]
    NOW_FIELD_NUMBER: _ClassVar[int]
    skipped: _duration_pb2.Duration
    now: _timestamp_pb2.Timestamp
    def __init__(self, skipped: _Optional[_Union[datetime.timedelta, _duration_pb2.Duration, _Mapping]] = ..., now: _Optional[_Union[datetime.datetime, _timestamp_pb2.Timestamp, _Mapping]] = ...) -> None: ...
