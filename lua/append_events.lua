-- Appends events to a run, with all that they imply.
-- Call: `run`, the number of `events` and `messages`, the options of AppendEventsRequest, and `cause`, a
--   lease on any message to acknowledge.
-- Arguments: with `creates`, the record, body and payload of a run to create if it is missing; then the
--   events, then the messages.
-- Returns: {receipt, missed events, 1 if there are more, milliseconds until the next timer or -1, views,
--   1 if it is a repeat whose lease has been lost since}.
--   The receipt's lines are a summary and then an outcome for each event: `slot flag`, or a refusal.
--   A `+` marks the outcome of an event that is `joined` to the one before.
--@include admission
--@include enqueue
--@include leases
--@include pages
--@include run_view

local function admit_in_batch(run, event)
  local slot, flag = admit(run, event)
  if flag == 'replayed' and call.strict_batch then refuse('EVENT_REPEATED', event.id) end
  return slot, flag
end

-- Returns how many events it appended, and whether one of them is a step's result.
local function admit_all(run, lines)
  local appended, refusal, slot, flag, has_result = 0
  for i = 1, call.events do
    local event = event_argument()
    if not call.per_event then
      slot, flag = admit_in_batch(run, event)
    elseif not (event.joined and refusal) then
      refusal, slot, flag = attempt(admit_in_batch, run, event)
    end
    lines[i + 1] = (event.joined and '+' or '') .. (refusal or numeral(slot) .. ' ' .. (flag or 'new'))
    if not refusal and flag ~= 'replayed' then appended = appended + 1 end
    has_result = has_result or not refusal and (event.type == 'step_completed' or event.type == 'step_failed')
  end
  return appended, has_result
end

-- The second result says whether the log now holds events that the caller neither knew nor sent.
local function append(run)
  local held = call.lease and leases.require_on(run.id, call.lease)
  if call.fence and call.fence ~= run.fence then refuse('FENCED', run.id) end
  local seen = math.min(call.known or run.count, run.count)
  waits.fire_timers(run)

  local lines, before = { '' }, run.count
  local appended, has_result = admit_all(run, lines)
  local allocated = run.count - before
  if call.fence then run.fence = run.fence + allocated end
  local enqueued = call.messages and (allocated > 0 or call.events == 0) and enqueue()
  if call.wake and allocated > 0 then flows.wake(run, run.count) end
  leases.settle_cause(call.cause, allocated == 0)
  commit()

  -- Progress shows that it is not this run that keeps killing its workers.
  if held and held.flow and has_result and held.attempt > 1 and messages.load(held.id) then
    held.attempt = 1
    messages.save(held)
  end
  if call.ack and messages.load(held.id) then leases.settle(held, nil, call.known) end
  lines[1] = format({
    at = NOW, seen = seen, count = run.count, allocated = allocated, fence = run.fence, enqueued = enqueued,
  })
  local receipt = table.concat(lines, '\n')
  if call.request and (allocated > 0 or enqueued or call.ack) then
    write('HSET', keys.of('last', run.id), 'request:' .. call.request, receipt)
    runs.save(run)
  end
  return receipt, run.count > seen + appended
end

local function missed_events(run, receipt)
  local summary, own = parse(string.match(receipt, '^[^\n]*')), {}
  for slot, flag in string.gmatch(receipt, '\n%+?(%d+) (%S+)') do
    if flag ~= 'replayed' then own[tonumber(slot)] = true end
  end
  local page = pages.fill(summary.count - summary.seen, function(i)
    local slot = summary.seen + i
    return '', not own[slot] and slot .. '|' .. log.read(run.id, slot, call.omit_payloads)
  end)
  return page[3], page[2]
end

-- A batch of replays can name far more data than any request could hold. Beyond this much, views come without
-- payloads, and beyond as much again, not at all.
local VIEW_BYTES = 16 * 1024 * 1024

local function views(run, receipt)
  local found, room, omit = { run_view(run) }, VIEW_BYTES, false
  for slot in string.gmatch(receipt, '\n%+?(%d+) ') do
    if room < 0 and omit then break end
    if room < 0 then room, omit = VIEW_BYTES, true end
    local stored = log.read(run.id, tonumber(slot), omit)
    local group, id = string.match(stored, '^%d+|(%a+)_%a+|([^|]*)')
    local step = group == 'step' and steps.load(run, id)
    local hook = group == 'hook' and hooks.load_in(run, id)
    local step_view = step and steps.view(run, step, omit, omit)
    found[#found + 1] = { stored, step_view or {}, hook and hooks.view(hook, omit) or {} }
    room = room - pages.size(found[#found])
  end
  return found
end

-- The second result says whether the run is new.
local function find_or_create()
  if not call.creates then return runs.require(call.run) end
  local run, wanted, body, payload = runs.load(call.run), parse(argument()), argument(), argument()
  return run or lifecycle.create(wanted, body, payload), not run
end

return transaction(function()
  local run, new = find_or_create()
  local receipt = call.request and not new and read('HGET', keys.of('last', run.id), 'request:' .. call.request)
  local lease_lost = receipt and call.lease and not call.ack and not leases.find(call.lease)
  local missed, more, may_have_missed = {}, 0, true
  if not receipt then receipt, may_have_missed = append(run) end
  if may_have_missed then missed, more = missed_events(run, receipt) end
  local timer = run.timer and not run.finished and math.max(run.timer - NOW, 0) or -1
  return { receipt, missed, more, timer, call.return_views and views(run, receipt) or {}, lease_lost and 1 or 0 }
end)
