"""Which function answers each method of the API, by the method's request type.

A handler takes the namespace and a validated request. Where the World has no default, limit or waiting to
add, the handler is the store's own function.
"""

from collections.abc import Callable
from functools import partial
from typing import Any

from google.protobuf.message import Message

from worldgate.v1 import (
    admin_pb2,
    analytics_pb2,
    events_pb2,
    hooks_pb2,
    limits_pb2,
    queue_pb2,
    runs_pb2,
    schedules_pb2,
    steps_pb2,
    streams_pb2,
    workflows_pb2,
)
from worldgate_server.store import (
    events,
    hooks,
    inbox,
    leases,
    limits,
    queue,
    removals,
    runs,
    schedules,
    searches,
    steps,
    streams,
    workers,
)
from worldgate_server.world.admin import Admin
from worldgate_server.world.events import Events
from worldgate_server.world.explaining import explain_run
from worldgate_server.world.hooks import Hooks
from worldgate_server.world.inbox import Inbox
from worldgate_server.world.official_values import decode_payloads
from worldgate_server.world.overview import get_overview
from worldgate_server.world.queue import Queue
from worldgate_server.world.recovery import Parents, retry_run
from worldgate_server.world.registry import Registry
from worldgate_server.world.runs import Runs
from worldgate_server.world.schedules import Schedules
from worldgate_server.world.service import Context
from worldgate_server.world.starts import Starts
from worldgate_server.world.streams import Streams

Handler = Callable[..., Any]
"""It takes the namespace and the request."""


def handler_table(
    context: Context, event_service: Events, queue_service: Queue, registry: Registry
) -> dict[type[Message], Handler]:
    db = context.db
    parents = Parents(db)
    run_service = Runs(context)
    inbox_service = Inbox(context)
    hook_service = Hooks(context)
    stream_service = Streams(context)
    schedule_service = Schedules(context)
    admin_service = Admin(context)
    return {
        # Events
        events_pb2.CreateRunRequest: event_service.create_run,
        events_pb2.AppendEventsRequest: event_service.append_events,
        events_pb2.CompleteStepsRequest: event_service.complete_steps,
        events_pb2.PollEventsRequest: event_service.poll_events,
        events_pb2.GetEventRequest: partial(events.get, db),
        events_pb2.DecodePayloadsRequest: decode_payloads,
        events_pb2.ListEventsRequest: event_service.list_events,
        events_pb2.ListEventsByCorrelationIdRequest: partial(events.list_by_id, db),
        # Runs
        runs_pb2.StartRunRequest: Starts(context).start_run,
        runs_pb2.GetRunRequest: run_service.get_run,
        runs_pb2.ListRunsRequest: partial(searches.list_runs, db),
        runs_pb2.WaitRunRequest: run_service.wait_run,
        runs_pb2.ExplainRunRequest: partial(explain_run, db, parents),
        runs_pb2.CancelRunRequest: partial(runs.cancel, db),
        runs_pb2.TerminateRunRequest: partial(runs.terminate, db),
        runs_pb2.WakeRunRequest: partial(runs.wake, db),
        runs_pb2.SendEventRequest: inbox_service.send_event,
        runs_pb2.SendRequestRequest: inbox_service.send_request,
        runs_pb2.ListUnreadEventsRequest: partial(inbox.list_unread, db),
        runs_pb2.GetRunStateRequest: partial(runs.state, db),
        runs_pb2.SetAttributesRequest: run_service.set_attributes,
        runs_pb2.RetryRunRequest: partial(retry_run, db, parents),
        runs_pb2.MoveRunRequest: partial(runs.move, db),
        runs_pb2.DeleteRunRequest: partial(runs.delete, db),
        runs_pb2.DeleteRunsRequest: run_service.delete_runs,
        runs_pb2.ApplyRetentionRequest: partial(removals.apply_retention, db),
        # Steps
        steps_pb2.GetStepRequest: partial(steps.get, db),
        steps_pb2.ListStepsRequest: partial(steps.list_all, db),
        # Hooks
        hooks_pb2.ClaimHookRequest: hook_service.claim_hook,
        hooks_pb2.GetHookRequest: hook_service.get_hook,
        hooks_pb2.GetHookByTokenRequest: hook_service.get_hook_by_token,
        hooks_pb2.ListHooksRequest: partial(hooks.list_all, db),
        hooks_pb2.ResumeHookRequest: hook_service.resume_hook,
        hooks_pb2.DisposeHookRequest: partial(hooks.dispose, db),
        # Streams
        streams_pb2.WriteChunkRequest: stream_service.write_chunk,
        streams_pb2.WriteChunksRequest: stream_service.write_chunks,
        streams_pb2.CloseStreamRequest: partial(streams.close, db),
        streams_pb2.OpenWriteSessionRequest: partial(streams.open_session, db),
        streams_pb2.EndWriteSessionRequest: partial(streams.end_session, db),
        streams_pb2.GetStreamInfoRequest: partial(streams.info, db),
        streams_pb2.ListStreamsRequest: partial(streams.names, db),
        streams_pb2.GetChunksRequest: stream_service.get_chunks,
        streams_pb2.ReadStreamRequest: stream_service.read_stream,
        # Queue
        queue_pb2.EnqueueRequest: queue_service.enqueue,
        queue_pb2.GetMessageRequest: partial(queue.get, db),
        queue_pb2.CancelMessageRequest: partial(queue.cancel, db),
        queue_pb2.ReceiveRequest: queue_service.receive,
        queue_pb2.ExtendRequest: partial(leases.extend, db),
        queue_pb2.AckRequest: partial(leases.ack, db),
        queue_pb2.RetryRequest: partial(leases.retry, db),
        queue_pb2.RescheduleRequest: partial(leases.reschedule, db),
        queue_pb2.ListDeadLettersRequest: partial(queue.dead_letters, db),
        queue_pb2.RedriveRequest: partial(queue.redrive, db),
        queue_pb2.GetDepthRequest: partial(queue.depth, db),
        queue_pb2.ListWorkersRequest: partial(workers.list_all, db),
        queue_pb2.PauseQueueRequest: partial(queue.pause, db),
        queue_pb2.ResumeQueueRequest: partial(queue.resume, db),
        # Limits
        limits_pb2.ListLimitsRequest: partial(limits.list_all, db),
        limits_pb2.SetLimitRequest: partial(limits.override, db),
        limits_pb2.ResetLimitRequest: partial(limits.reset, db),
        # Analytics
        analytics_pb2.SearchRunsRequest: run_service.search_runs,
        analytics_pb2.GetOverviewRequest: partial(get_overview, db),
        analytics_pb2.ListAttributeKeysRequest: partial(searches.attribute_keys, db),
        analytics_pb2.GetWaitRequest: partial(steps.get_wait, db),
        analytics_pb2.ListWaitsRequest: partial(steps.list_waits, db),
        # Workflows
        workflows_pb2.RegisterWorkflowsRequest: registry.register_workflows,
        workflows_pb2.ListWorkflowsRequest: registry.list_workflows,
        workflows_pb2.RemoveWorkflowRequest: registry.remove_workflow,
        # Schedules
        schedules_pb2.SetScheduleRequest: schedule_service.set_schedule,
        schedules_pb2.GetScheduleRequest: schedule_service.get_schedule,
        schedules_pb2.ListSchedulesRequest: partial(schedules.list_all, db),
        schedules_pb2.PauseScheduleRequest: partial(schedules.pause, db),
        schedules_pb2.ResumeScheduleRequest: schedule_service.resume_schedule,
        schedules_pb2.TriggerScheduleRequest: schedule_service.trigger_schedule,
        schedules_pb2.DeleteScheduleRequest: partial(schedules.delete, db),
        # Admin
        admin_pb2.GetInfoRequest: admin_service.get_info,
        admin_pb2.SkipTimeRequest: admin_service.skip_time,
    }
