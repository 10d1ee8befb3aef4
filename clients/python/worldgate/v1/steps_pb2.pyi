from buf.validate import validate_pb2 as _validate_pb2
from worldgate.v1 import access_pb2 as _access_pb2
from worldgate.v1 import common_pb2 as _common_pb2
from worldgate.v1 import views_pb2 as _views_pb2
from google.protobuf.internal import containers as _containers
from google.protobuf import descriptor as _descriptor
from google.protobuf import message as _message
from collections.abc import Iterable as _Iterable, Mapping as _Mapping
from typing import ClassVar as _ClassVar, Optional as _Optional, Union as _Union

DESCRIPTOR: _descriptor.FileDescriptor

class GetStepRequest(_message.Message):
    __slots__ = ("run_id", "step_id", "omit_payloads")
    RUN_ID_FIELD_NUMBER: _ClassVar[int]
    STEP_ID_FIELD_NUMBER: _ClassVar[int]
    OMIT_PAYLOADS_FIELD_NUMBER: _ClassVar[int]
    run_id: str
    step_id: str
    omit_payloads: bool
    def __init__(self, run_id: _Optional[str] = ..., step_id: _Optional[str] = ..., omit_payloads: _Optional[bool] = ...) -> None: ...

class GetStepResponse(_message.Message):
    __slots__ = ("step",)
    STEP_FIELD_NUMBER: _ClassVar[int]
    step: _views_pb2.Step
    def __init__(self, step: _Optional[_Union[_views_pb2.Step, _Mapping]] = ...) -> None: ...

class ListStepsRequest(_message.Message):
    __slots__ = ("run_id", "page", "omit_payloads")
    RUN_ID_FIELD_NUMBER: _ClassVar[int]
    PAGE_FIELD_NUMBER: _ClassVar[int]
    OMIT_PAYLOADS_FIELD_NUMBER: _ClassVar[int]
    run_id: str
    page: _common_pb2.Page
    omit_payloads: bool
    def __init__(self, run_id: _Optional[str] = ..., page: _Optional[_Union[_common_pb2.Page, _Mapping]] = ..., omit_payloads: _Optional[bool] = ...) -> None: ...

class ListStepsResponse(_message.Message):
    __slots__ = ("steps", "page")
    STEPS_FIELD_NUMBER: _ClassVar[int]
    PAGE_FIELD_NUMBER: _ClassVar[int]
    steps: _containers.RepeatedCompositeFieldContainer[_views_pb2.Step]
    page: _common_pb2.PageInfo
    def __init__(self, steps: _Optional[_Iterable[_Union[_views_pb2.Step, _Mapping]]] = ..., page: _Optional[_Union[_common_pb2.PageInfo, _Mapping]] = ...) -> None: ...
