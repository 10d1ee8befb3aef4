-- Leases the due messages of a worker's lanes, oldest first.
-- Call: the lanes (see lanes.of_worker), `limit`, `lease`, `max_attempts`, `linger`, `discard`, `worker`,
--   and `report` to put it in the list of workers.
-- Returns: {deliveries, milliseconds until it is worth asking again or -1}.
--   A delivery is {the message's view, the length of its run's log, the first events}.
--@include pages
--@include waits
--@include workers

local FIRST_EVENTS = 32
local NEXT_SHARE_AFTER = 100
local CRASHED = 'The%20lease%20ran%20out%3A%20the%20worker%20crashed%20or%20stalled.'

local function due_messages(worker_lanes)
  local due = {}
  for _, lane in ipairs(worker_lanes) do
    local found = read('ZRANGEBYSCORE', keys.due(lane), '-inf', NOW, 'WITHSCORES', 'LIMIT', 0, call.limit)
    for i = 1, #found, 2 do due[#due + 1] = { found[i], tonumber(found[i + 1]) } end
  end
  if #worker_lanes > 1 then table.sort(due, function(a, b) return a[2] < b[2] end) end
  return due
end

-- Deals with a due message that is not to be delivered, and says whether it was one.
local function put_aside(message)
  if flows.is_obsolete(message) then
    messages.remove(message)
  elseif call.sdk == MANAGED_SDK and not message.flow then
    local run = runs.load(message.run)
    messages.remove(message)
    if run then flows.wake(run) end
  elseif message.lease and message.attempt >= message.max_attempts then
    count_stat('lease_expiries')
    message.error = CRASHED
    messages.exhaust(message)
  else
    return false
  end
  return true
end

local function lease(message, secret)
  if message.lease then
    count_stat('lease_expiries')
    message.crashed, message.error = 1, CRASHED
  end
  messages.join_run(message)
  message.lease, message.worker, message.woken = secret, call.worker, nil
  message.attempt, message.max_attempts, message.discard = message.attempt + 1, call.max_attempts, call.discard
  messages.lease_until(message, NOW + call.lease)
end

local function first_events(run, room)
  local events = {}
  for slot = 1, math.min(run.count, FIRST_EVENTS) do
    local stored = log.read(run.id, slot)
    room = room - #stored - #run.id
    if room < 0 then break end
    events[slot] = stored
  end
  return events, room
end

local function deliver(due)
  local deliveries, room, secret = {}, PAGE_BYTES, new_id()
  for i = 1, math.min(#due, call.limit) do
    local message = messages.load(due[i][1])
    if not put_aside(message) then
      local alone = not call.sdk and (message.lease or message.crashed)
      local body, run, events = messages.body(message), message.flow and runs.load(message.run), {}
      room = room - #body
      if #deliveries > 0 and (alone or room < 0) then break end
      if run then
        waits.fire_timers(run)
        events, room = first_events(run, room)
      end
      lease(message, secret)
      local state = format(message)
      room = room - #state
      deliveries[#deliveries + 1] = { { state, body }, run and run.count or 0, events }
      if alone then break end
    end
  end
  return deliveries
end

return transaction(function()
  -- A run could record nothing on a full Redis, and would only spend its attempts.
  if not call.sdk then allow_when_full() end
  commit()
  local worker_lanes, partial = lanes.of_worker()
  local due = due_messages(worker_lanes)
  if call.report then workers.report(#due > 0 and call.lease or 0) end
  local batch_due = call.linger and #due > 0 and #due < call.limit and due[1][2] + call.linger
  if batch_due and batch_due > NOW then return { {}, batch_due - NOW } end
  if #due > 0 then return { deliver(due), 0 } end
  if partial then return { {}, NEXT_SHARE_AFTER } end
  local first = lanes.first_due(worker_lanes)
  return { {}, first and first - NOW or -1 }
end)
