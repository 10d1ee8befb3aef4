-- A managed run has at most one message, its flow. So it has one holder, and wake-ups merge.
--@include messages

local flows = {}

local ANY_SLOT = 2 ^ 32

function flows.new(run)
  local flow = messages.new({ id = flow_id(run), lane = run.lane, run = run.id, flow = 1 })
  if run.group or run.priority then flow.group, flow.priority = run.group, run.priority end
  return flow
end

-- The run of a flow, unless there is nothing left to do for it.
function flows.live_run(flow)
  local run = runs.load(flow.run)
  if run and not run.finished then return run end
end

-- Whether any message, flow or not, has lost its purpose.
function flows.is_obsolete(message)
  return message.replaced or messages.outlived_run(message) or (message.flow and not flows.live_run(message))
end

-- When the run's first timer or its deadline is due.
function flows.next_alarm(run)
  local deadline = not run.cancel and run.deadline or nil
  return run.timer and math.min(run.timer, deadline or run.timer) or deadline
end

-- Has the run delivered by `time`. A holder's next settlement looks at the run's alarms itself.
function flows.wake_at(run, time)
  local flow = run.flow
  -- No worker could read this run's log rightly.
  if run.needs_rewind then return end
  if run.begins then time = math.max(time, run.begins) end
  if not flow then
    messages.schedule(flows.new(run), time)
  elseif not flow.lease and not flow.dead and not flow.parked and time < flow.due then
    messages.schedule(flow, time)
  end
end

-- Has the run delivered now. A holder that goes on to see the event in `slot` makes that needless.
function flows.wake(run, slot)
  if run.finished then return end
  if not run.managed then
    local message = { lane = run.lane, run = run.id, run_order = run.order, group = run.group, priority = run.priority }
    return messages.schedule(messages.new(message), math.max(run.begins or NOW, NOW))
  end
  local flow = run.flow
  if flow and flow.lease then
    flow.woken = math.max(flow.woken or 0, slot or ANY_SLOT)
    messages.save(flow)
  else
    flows.wake_at(run, NOW)
  end
end

-- For an operator's command, which also gives a dead-lettered run fresh attempts, and ends the delay of a start.
function flows.rouse(run, slot)
  if run.begins and run.begins > NOW then
    run.begins = NOW
    runs.save(run)
  end
  if run.flow and run.flow.dead then messages.revive(run.flow) end
  flows.wake(run, slot)
end
