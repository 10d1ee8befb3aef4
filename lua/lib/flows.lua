-- A managed run has at most one message, its flow. So it has one holder, and wake-ups merge.
--@include messages

local flows = {}

local ANY_SLOT = 2 ^ 32

local function flow_id(run) return 'run-' .. run.order end

function flows.load(run) return messages.load(flow_id(run)) end

-- The run of a flow, unless there is nothing left to do for it.
function flows.live_run(flow)
  local run = runs.load(flow.run)
  if run and not run.finished and flow_id(run) == flow.id then return run end
end

-- Whether any message, flow or not, has lost its purpose.
function flows.is_obsolete(message)
  return message.replaced or messages.outlived_run(message) or (message.flow and not flows.live_run(message))
end

-- Has the run delivered by `time`. A holder's next settlement looks at the run's timer itself.
function flows.wake_at(run, time)
  local flow = flows.load(run)
  if not flow then
    messages.create({ id = flow_id(run), lane = run.lane, run = run.id, flow = 1 }, time)
  elseif not flow.lease and not flow.dead and time < flow.due then
    messages.schedule(flow, time)
  end
end

-- Has the run delivered now. A holder that goes on to see the event in `slot` makes that needless.
function flows.wake(run, slot)
  if run.finished then return end
  if not run.managed then
    messages.create({ lane = run.lane, run = run.id, run_order = run.order }, NOW)
    return
  end
  local flow = flows.load(run)
  if flow and flow.lease then
    flow.woken = math.max(flow.woken or 0, slot or ANY_SLOT)
    messages.save(flow)
  else
    flows.wake_at(run, NOW)
  end
end
