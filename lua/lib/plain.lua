-- The shortcut for plain runs: those that a worker holds, and whose records have no field but the usual ones.
--
-- Defining a script's libraries takes Redis longer than such a commit does. So a script tries this before it includes
-- them. It writes what they would, or nothing. A feature that gives a record a new field thereby keeps off the shortcut.
--@include flush
--@include forms
--@include news

local function has_only(record, fields)
  for field in pairs(record) do
    if not fields[field] then return false end
  end
  return true
end

-- Puts the run in the lists of its status, or takes it out.
local function list_run(run, workflow, is_listed)
  staged.entries[entry_text(run.status, run.order, run.id)] = is_listed
  staged.entries[entry_text(statuses.list(run.status, workflow), run.order, run.id)] = is_listed
end

local function list_flow(flow, is_listed)
  staged.entries[entry_text(lanes.list(flow.lane, 'leased'), flow.due, flow.id)] = is_listed
end

-- Stages the run's record with these events, given as their bodies, and with more fields and their texts.
local function stage_run(key, run, events, ...)
  local head = event_head(run, NOW)
  for i = 1, #events do events[i] = head .. events[i] .. '"]' end
  events.key, events.before = keys.of('log', run.id), run.count
  run.count, run.updated = run.count + #events, NOW
  staged.pushes[#staged.pushes + 1], staged.keys[key] = events, true
  staged.commit[#staged.commit + 1] = { 'HSET', key, 'run', format(run), ... }
  notify('log:' .. run.id, true)
end

-- The script's reply if it has one call, and `body` stages that call's writes and returns its answer.
local function plain_reply(body)
  local result = not CALLS[2] and body(CALLS[1])
  if not result then
    staged = nothing_staged()
    return nil
  end
  local answer = { 'ok', result, tallies }
  staged.answers[1] = answer
  flush()
  return { announce(), answer }
end
