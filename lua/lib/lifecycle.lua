-- How a run begins, changes status and ends, and what that means for its parent and children.
--@include retention
--@include steps
--@include waits

local lifecycle = {}

function lifecycle.set_status(run, status)
  local workflow = lanes.workflow(run.lane)
  if run.status then
    write('ZREM', keys.runs(nil, run.status), run.id)
    write('ZREM', keys.runs(workflow, run.status), run.id)
  end
  run.status = status
  write('ZADD', keys.runs(nil, status), run.order, run.id)
  write('ZADD', keys.runs(workflow, status), run.order, run.id)
end

-- `wanted` has the run's `id`, `lane` and `digest`, and perhaps `accepts` and `attributes`.
function lifecycle.create(wanted, body, payload, notes)
  local run_attributes = wanted.attributes and attributes.changed({}, wanted.attributes)
  retention.clear_expired(wanted.id)
  local run = {
    id = wanted.id, lane = wanted.lane, digest = wanted.digest, accepts = wanted.accepts,
    managed = lanes.sdk(wanted.lane) == MANAGED_SDK and 1,
    order = next_order(keys.runs()), count = 0, fence = 0,
  }
  log.append(run, { type = 'run_created', body = body, payload = payload }, notes)
  write('ZADD', keys.runs(), run.order, run.id)
  write('ZADD', keys.runs(lanes.workflow(run.lane)), run.order, run.id)
  lifecycle.set_status(run, 'pending')
  if run_attributes then attributes.save(run, run_attributes) end
  if read('EXISTS', keys.of('streams', run.id)) == 1 then retention.expire_streams(run.id) end
  return run
end

-- Also for a parent that has failed, since a retry will want the result.
function lifecycle.report_to_parent(run, event)
  local parent = runs.find(run.parent, run.parent_order)
  if not parent then return end
  write('SREM', keys.of('children', parent.id), run.id)
  local step = steps.load(parent, run.parent_step)
  if step.finished then return end
  waits.fire_timers(parent)
  local kind = run.status == 'completed' and 'step_completed' or 'step_failed'
  local result = { type = kind, id = step.id, payload = event.payload }
  flows.wake(parent, steps.finish(parent, step, result, { child_cancelled = run.status == 'cancelled' and 1 }))
end

local function wind_up(run, event)
  for _, hook in ipairs(hooks.of_run(run)) do
    local keeps_token = not hook.disposed and hook.retained and hook.retained > NOW
    if keeps_token then hooks.take_token(hook, hook.retained) else hooks.free_token(hook) end
  end
  -- A holder keeps the flow, so that it can still record the result of a running step.
  local flow = run.managed and flows.load(run)
  if flow and not (flow.lease and flow.due > NOW) and not call.ack then messages.remove(flow) end
  if run.parent then lifecycle.report_to_parent(run, event) end
  -- The sweep cancels the children, as a whole family is too much for one script.
  for _, child in ipairs(run.status == 'cancelled' and read('SMEMBERS', keys.of('children', run.id)) or {}) do
    write('SADD', keys.cancelling, child)
    notify('chores')
  end
  retention.start(run)
  notify('end:' .. run.id)
end

function lifecycle.finish(run, status, event)
  run.closing, run.finished = log.append(run, event), NOW
  lifecycle.set_status(run, status)
  after_commit('finish ' .. run.id, function() wind_up(run, event) end)
  return run.closing
end
