from buf.validate import validate_pb2 as _validate_pb2
from worldgate.v1 import access_pb2 as _access_pb2
from worldgate.v1 import common_pb2 as _common_pb2
from worldgate.v1 import log_pb2 as _log_pb2
from worldgate.v1 import views_pb2 as _views_pb2
from google.protobuf.internal import containers as _containers
from google.protobuf import descriptor as _descriptor
from google.protobuf import message as _message
from collections.abc import Iterable as _Iterable, Mapping as _Mapping
from typing import ClassVar as _ClassVar, Optional as _Optional, Union as _Union

DESCRIPTOR: _descriptor.FileDescriptor

class ClaimHookRequest(_message.Message):
    __slots__ = ("run_id", "hook_id", "hook", "generate_token", "metadata", "request_id", "lease_token", "fence")
    RUN_ID_FIELD_NUMBER: _ClassVar[int]
    HOOK_ID_FIELD_NUMBER: _ClassVar[int]
    HOOK_FIELD_NUMBER: _ClassVar[int]
    GENERATE_TOKEN_FIELD_NUMBER: _ClassVar[int]
    METADATA_FIELD_NUMBER: _ClassVar[int]
    REQUEST_ID_FIELD_NUMBER: _ClassVar[int]
    LEASE_TOKEN_FIELD_NUMBER: _ClassVar[int]
    FENCE_FIELD_NUMBER: _ClassVar[int]
    run_id: str
    hook_id: str
    hook: _log_pb2.HookCreated
    generate_token: bool
    metadata: _common_pb2.Payload
    request_id: str
    lease_token: str
    fence: int
    def __init__(self, run_id: _Optional[str] = ..., hook_id: _Optional[str] = ..., hook: _Optional[_Union[_log_pb2.HookCreated, _Mapping]] = ..., generate_token: _Optional[bool] = ..., metadata: _Optional[_Union[_common_pb2.Payload, _Mapping]] = ..., request_id: _Optional[str] = ..., lease_token: _Optional[str] = ..., fence: _Optional[int] = ...) -> None: ...

class ClaimHookResponse(_message.Message):
    __slots__ = ("hook", "event", "replayed", "fence")
    HOOK_FIELD_NUMBER: _ClassVar[int]
    EVENT_FIELD_NUMBER: _ClassVar[int]
    REPLAYED_FIELD_NUMBER: _ClassVar[int]
    FENCE_FIELD_NUMBER: _ClassVar[int]
    hook: _views_pb2.Hook
    event: _log_pb2.Event
    replayed: bool
    fence: int
    def __init__(self, hook: _Optional[_Union[_views_pb2.Hook, _Mapping]] = ..., event: _Optional[_Union[_log_pb2.Event, _Mapping]] = ..., replayed: _Optional[bool] = ..., fence: _Optional[int] = ...) -> None: ...

class GetHookRequest(_message.Message):
    __slots__ = ("hook_id", "omit_payloads")
    HOOK_ID_FIELD_NUMBER: _ClassVar[int]
    OMIT_PAYLOADS_FIELD_NUMBER: _ClassVar[int]
    hook_id: str
    omit_payloads: bool
    def __init__(self, hook_id: _Optional[str] = ..., omit_payloads: _Optional[bool] = ...) -> None: ...

class GetHookResponse(_message.Message):
    __slots__ = ("hook",)
    HOOK_FIELD_NUMBER: _ClassVar[int]
    hook: _views_pb2.Hook
    def __init__(self, hook: _Optional[_Union[_views_pb2.Hook, _Mapping]] = ...) -> None: ...

class GetHookByTokenRequest(_message.Message):
    __slots__ = ("token", "omit_payloads")
    TOKEN_FIELD_NUMBER: _ClassVar[int]
    OMIT_PAYLOADS_FIELD_NUMBER: _ClassVar[int]
    token: str
    omit_payloads: bool
    def __init__(self, token: _Optional[str] = ..., omit_payloads: _Optional[bool] = ...) -> None: ...

class GetHookByTokenResponse(_message.Message):
    __slots__ = ("hook",)
    HOOK_FIELD_NUMBER: _ClassVar[int]
    hook: _views_pb2.Hook
    def __init__(self, hook: _Optional[_Union[_views_pb2.Hook, _Mapping]] = ...) -> None: ...

class ListHooksRequest(_message.Message):
    __slots__ = ("run_id", "page", "omit_payloads")
    RUN_ID_FIELD_NUMBER: _ClassVar[int]
    PAGE_FIELD_NUMBER: _ClassVar[int]
    OMIT_PAYLOADS_FIELD_NUMBER: _ClassVar[int]
    run_id: str
    page: _common_pb2.Page
    omit_payloads: bool
    def __init__(self, run_id: _Optional[str] = ..., page: _Optional[_Union[_common_pb2.Page, _Mapping]] = ..., omit_payloads: _Optional[bool] = ...) -> None: ...

class ListHooksResponse(_message.Message):
    __slots__ = ("hooks", "page")
    HOOKS_FIELD_NUMBER: _ClassVar[int]
    PAGE_FIELD_NUMBER: _ClassVar[int]
    hooks: _containers.RepeatedCompositeFieldContainer[_views_pb2.Hook]
    page: _common_pb2.PageInfo
    def __init__(self, hooks: _Optional[_Iterable[_Union[_views_pb2.Hook, _Mapping]]] = ..., page: _Optional[_Union[_common_pb2.PageInfo, _Mapping]] = ...) -> None: ...

class ResumeHookRequest(_message.Message):
    __slots__ = ("token", "payload", "request_id", "hook_id", "request", "response_to")
    TOKEN_FIELD_NUMBER: _ClassVar[int]
    PAYLOAD_FIELD_NUMBER: _ClassVar[int]
    REQUEST_ID_FIELD_NUMBER: _ClassVar[int]
    HOOK_ID_FIELD_NUMBER: _ClassVar[int]
    REQUEST_FIELD_NUMBER: _ClassVar[int]
    RESPONSE_TO_FIELD_NUMBER: _ClassVar[int]
    token: str
    payload: _common_pb2.Payload
    request_id: str
    hook_id: str
    request: bool
    response_to: int
    def __init__(self, token: _Optional[str] = ..., payload: _Optional[_Union[_common_pb2.Payload, _Mapping]] = ..., request_id: _Optional[str] = ..., hook_id: _Optional[str] = ..., request: _Optional[bool] = ..., response_to: _Optional[int] = ...) -> None: ...

class ResumeHookResponse(_message.Message):
    __slots__ = ("run_id", "hook_id", "slot", "replayed")
    RUN_ID_FIELD_NUMBER: _ClassVar[int]
    HOOK_ID_FIELD_NUMBER: _ClassVar[int]
    SLOT_FIELD_NUMBER: _ClassVar[int]
    REPLAYED_FIELD_NUMBER: _ClassVar[int]
    run_id: str
    hook_id: str
    slot: int
    replayed: bool
    def __init__(self, run_id: _Optional[str] = ..., hook_id: _Optional[str] = ..., slot: _Optional[int] = ..., replayed: _Optional[bool] = ...) -> None: ...

class DisposeHookRequest(_message.Message):
    __slots__ = ("run_id", "hook_id", "lease_token")
    RUN_ID_FIELD_NUMBER: _ClassVar[int]
    HOOK_ID_FIELD_NUMBER: _ClassVar[int]
    LEASE_TOKEN_FIELD_NUMBER: _ClassVar[int]
    run_id: str
    hook_id: str
    lease_token: str
    def __init__(self, run_id: _Optional[str] = ..., hook_id: _Optional[str] = ..., lease_token: _Optional[str] = ...) -> None: ...

class DisposeHookResponse(_message.Message):
    __slots__ = ("replayed",)
    REPLAYED_FIELD_NUMBER: _ClassVar[int]
    replayed: bool
    def __init__(self, replayed: _Optional[bool] = ...) -> None: ...
