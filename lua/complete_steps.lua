-- The short form of a holder's commonest append: a step's result, with the next step's start or the run's output.
-- It commits what append_events would, or declines and leaves the matter to that script.
-- Call: `completions`, each {run, the lease's secret, events known, step, attempt, result, first, next, output,
--   viewed}. `first` and `next` are false, or a step as {ID, its creation, its start, the facts of its limit if it
--   has one}. An event is its body, or the record that log.append takes. The result may be false.
--   `run_started` is the body of that event.
-- Returns: the places of those that it declined, {place, view without payloads} for each viewed run that has
--   ended, the places of those whose next step waits for a slot, and the places of those whose run had ended already.
--   Another holder may have ended such a run, with another output.
--@include plain_steps

local shortcut = plain_reply(complete_plainly)
if shortcut then return shortcut end

--@include lifecycle
--@include run_view

local short = {}
local function event_of(given)
  if type(given) == 'table' then return given end
  short.body = given
  return short
end

local function begin_step(run, beginning)
  local id, limited = beginning[1], beginning[4]
  local step = { attempt = 0, status = 'pending', slot = log.append(run, event_of(beginning[2]), nil, true) }
  runs.count(run, 'open_steps', 1)
  steps.save(run, id, step)
  if limited then limited.id = id end
  if limited and slots.hold_back(run, limited, step) then return step end
  step.attempt, step.status = 1, 'running'
  log.append(run, event_of(beginning[3]), nil, true)
  return step
end

local function is_undisturbed(run, secret, known)
  local flow = run.flow
  return flow and flow.lease == secret and flow.due > NOW and run.count == known
    and not (run.finished or run.cancel or run.timer) and known + MOST_SLOTS <= settings.max_events
end

local has_ended_run
local function end_run(run, output)
  local flow = run.flow
  has_ended_run = true
  lifecycle.finish(run, 'completed', event_of(output))
  follow_up()
  messages.remove(flow)
end

local function complete_run(run_id, secret, known, output)
  local run = runs.stored(run_id)
  if not run then return nil end
  if run.status == 'completed' then return run.closing == math.max(known, run.start_slot or 0) + 1 and run end
  if not is_undisturbed(run, secret, known) then return nil end
  if not run.start_slot then lifecycle.start(run, event_of(call.run_started)) end
  if run.code_changed then run.code_changed = nil end
  end_run(run, output)
  return run
end

-- Reads the run with these steps, unless an earlier completion of this call has: that of its child, say.
local function load_run(run_id, field, next_field)
  if not cached[RUN_KEYS[run_id]] then cells.fetch(RUN_KEYS[run_id], { 'run', field, next_field }) end
  return runs.stored(run_id)
end

local function begin_run(run_id, secret, known, following)
  local run = load_run(run_id, steps.field(following[1]))
  if not run then return nil end
  local step = steps.load(run, following[1])
  if step then return (run.flow or NONE).lease == secret and step.slot == known + 2 and run, step end
  if run.start_slot or not is_undisturbed(run, secret, known) then return nil end
  if run.code_changed then run.code_changed = nil end
  lifecycle.start(run, event_of(call.run_started))
  return run, begin_step(run, following)
end

-- Returns the run unless it declines, and then the next step if there is one.
local function complete(run_id, secret, known, id, attempt_number, result, first, following, output)
  if not result and following then return begin_run(run_id, secret, known, following) end
  if not result then return complete_run(run_id, secret, known, output) end
  local key, field, next_field = RUN_KEYS[run_id], 'step:' .. id, following and 'step:' .. following[1] or nil
  local run, step = load_run(run_id, field, next_field), cells.load(key, field)
  if not run then return nil end
  local flow = run.flow
  local is_held = flow and flow.lease == secret
  local next_step = following and cells.load(key, next_field)
  -- A repeat. Only the lease's holder can have filled those slots, and once the run is over it matters no more.
  if step and step.status == 'completed' and step.outcome == known + (first and 4 or 1) then
    local slot_after = following and is_held and (next_step or NONE).slot or output and run.closing
    return slot_after == step.outcome + 1 and (following or run.status == 'completed') and run, next_step
  end
  if not is_undisturbed(run, secret, known) or next_step or next_field == field then return nil end
  if first then
    if step or run.start_slot or attempt_number ~= 1 then return nil end
    lifecycle.start(run, event_of(call.run_started))
    step = begin_step(run, first)
  elseif not step or step.status ~= 'running' or step.attempt ~= attempt_number then
    return nil
  end
  if run.code_changed then run.code_changed = nil end
  -- Progress shows that it is not this run that keeps killing its workers.
  flow.attempt = 1
  steps.finish(run, id, step, 'completed', log.append(run, event_of(result), nil, true))
  if following then return run, begin_step(run, following) end
  end_run(run, output)
  return run
end

return transaction(function()
  local declined, ended, held_back, late = {}, {}, {}, {}
  for place, completion in ipairs(call.completions) do
    has_ended_run = false
    local run, next_step = complete(unpack(completion))
    if not run then
      declined[#declined + 1] = place - 1
    elseif next_step and next_step.attempt == 0 then
      held_back[#held_back + 1] = place - 1
    elseif completion[9] and not has_ended_run then
      late[#late + 1] = place - 1
    elseif completion[10] then
      ended[#ended + 1] = { place - 1, run_view(run, true, true) }
    end
  end
  return { declined, ended, held_back, late }
end)
