-- complete_steps.lua for results of plain runs, where none is a repeat or is to be declined.
--@include plain

-- That one completion can fill.
local MOST_SLOTS = 6

local PLAIN_RUN = {
  id = 1, lane = 1, digest = 1, managed = 1, order = 1, created = 1, status = 1, count = 1, updated = 1, flow = 1,
  started = 1, start_slot = 1, open_steps = 1, attributes = 1, described = 1, group = 1, priority = 1,
}
local PLAIN_FLOW = {
  id = 1, lane = 1, run = 1, flow = 1, created = 1, attempt = 1, lease = 1, due = 1, worker = 1, max_attempts = 1,
  group = 1, priority = 1,
}
local PLAIN_STEP = { attempt = 1, status = 1, slot = 1 }

-- Returns the run, if it has staged the completion.
local function stage_completion(run_id, secret, known, id, attempt_number, result, first, following, output, viewed)
  local key, field, next_field = keys.of('run', run_id), 'step:' .. id, following and 'step:' .. following[1]
  if staged.keys[key] or field == next_field or known + MOST_SLOTS > settings.max_events then return nil end
  local texts = redis.pcall('HMGET', key, 'run', field, next_field or field)
  local run, step = texts[1] and parse(texts[1]), texts[2] and parse(texts[2])
  local flow = run and run.flow
  if not (flow and flow.lease == secret and flow.due > NOW and run.count == known) or following and texts[3] then return nil end
  if not has_only(run, PLAIN_RUN) or output and not has_only(flow, PLAIN_FLOW) then return nil end
  if viewed and (run.attributes or run.described) then return nil end

  local events, workflow = { result }, (first or output) and lanes.workflow(run.lane)
  if first or output then list_run(run, workflow, false) end
  if first then
    if step or run.status ~= 'pending' or run.started or attempt_number ~= 1 then return nil end
    events, step = { CALLS[1].run_started, first[2], first[3], result }, { attempt = 1, slot = known + 2 }
    run.status, run.started, run.start_slot, run.open_steps = 'running', NOW, known + 1, (run.open_steps or 0) + 1
  elseif not (step and step.status == 'running' and step.attempt == attempt_number and has_only(step, PLAIN_STEP)) then
    return nil
  end
  flow.attempt, step.status, step.outcome = 1, 'completed', known + #events

  if following then
    events[#events + 1], events[#events + 2] = following[2], following[3]
    stage_run(key, run, events, field, format(step), next_field, format({ attempt = 1, status = 'running', slot = step.outcome + 1 }))
  else
    events[#events + 1] = output
    run.status, run.finished, run.closing, run.flow = 'completed', NOW, step.outcome + 1, nil
    run.open_steps = run.open_steps > 1 and run.open_steps - 1 or nil
    stage_run(key, run, events, field, format(step))
    list_flow(flow, false)
    notify('end:' .. run_id)
    tally('completed', workflow, math.max(NOW - (run.created or creation_time(run)), 0))
  end
  if first or output then list_run(run, workflow, true) end
  return run
end

local function complete_plainly(given)
  -- Those are for long payloads.
  if given.blobs or given.objects then return nil end
  local runs_expire = settings.retention > 0 or settings.retentions
  for _, completion in ipairs(given.completions) do
    local result, following, output = completion[6], completion[8], completion[9]
    if not result or following and following[4] or output and runs_expire then return nil end
  end
  local ended = {}
  for place, completion in ipairs(given.completions) do
    local run = stage_completion(unpack(completion))
    if not run then return nil end
    if completion[10] then ended[#ended + 1] = { place - 1, { format(run), '', '', '', '' } } end
  end
  return { NONE, ended, NONE, NONE }
end
