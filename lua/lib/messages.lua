-- Queue messages. Each is in one list of the index: one of its lane's, or its queue's dead letters.
-- A message has a key of its own, except for a flow, which is a part of its run's record.
--@include dedupe
--@include outbox
--@include stats
--@include troubles
--@include turns

local messages = {}

-- The ID of the run, if this is the ID of a flow.
function messages.run_of(id) return string.match(id, '^run%-%d+%-(.*)') end

function messages.load(id)
  local run_id = messages.run_of(id)
  if not run_id then return cells.load(keys.of('message', id), 'state') end
  local flow = (runs.stored(run_id) or NONE).flow
  if flow and flow.id == id then return flow end
end

function messages.save(message)
  if not message.flow then return cells.save(keys.of('message', message.id), 'state', message) end
  local run = runs.stored(message.run)
  run.flow = message
  runs.save(run)
end

function messages.outlived_run(message) return has_gone(message.run, message.run_order) end

-- A message that came before its run belongs to the first run of that ID that it meets.
function messages.join_run(message)
  local run = message.run and not (message.run_order or message.flow) and runs.glance(message.run)
  if not run then return end
  message.run_order = run.order
  messages.save(message)
  if dedupe.own_hold(message) then dedupe.hold(message) end
end

function messages.dead_list(queue) return 'dead/' .. queue end

-- The list that has the message, and its position there. For a dead one, `dead` is its order.
function messages.place(message)
  if message.dead then return messages.dead_list(lanes.queue(message.lane)), message.dead end
  if message.turn then return lanes.list(message.lane, 'arrived'), turns.position(message) end
  local kind = message.lease and 'leased' or message.parked and 'parked' or (message.group or message.priority) and 'coming'
  return lanes.list(message.lane, kind or 'due'), message.due
end

function messages.unlist(message)
  local list, position = messages.place(message)
  if position then index.remove(keys.index, list, position, message.id) end
  if message.turn then turns.leave(message) end
end

function messages.enlist(message)
  local is_ranked = message.group or message.priority
  if is_ranked and message.due <= NOW and not (message.lease or message.parked or message.dead) then turns.join(message) end
  local list, position = messages.place(message)
  index.add(keys.index, list, position, message.id)
  if message.error or message.dead or message.trouble then troubles.review(message) end
  messages.save(message)
end

local function end_lease(message)
  local run = message.flow and runs.stored(message.run)
  if run and run.tickets then slots.end_lease(run) end
end

-- Has the message delivered at `due`, or with a `lease`, has that run out then.
function messages.schedule(message, due, lease)
  -- Whoever waits for a leased message's earlier time will find the later one then.
  local is_news = not (lease and message.due and message.due <= due)
  messages.unlist(message)
  if message.lease and message.lease ~= lease then end_lease(message) end
  if message.parked then message.parked = nil end
  message.due, message.lease, message.dead = due, lease, nil
  if is_news then
    notify_lane(message.lane, due)
    if outbox.mark() then outbox.add(message) end
  end
  messages.enlist(message)
end

function messages.new(message)
  message.id, message.attempt, message.created = message.id or new_id(), 0, NOW
  if not message.flow then cells.assume_new(keys.of('message', message.id)) end
  return message
end

function messages.remove(message)
  messages.unlist(message)
  if message.trouble then troubles.drop_message(message) end
  if message.wake then outbox.drop(message) end
  if message.flow then
    local run = runs.stored(message.run)
    run.flow = nil
    if run.ticket or run.tickets then (run.finished and slots.end_run or slots.end_lease)(run) end
    return runs.save(run)
  end
  if message.ticket then slots.end_message(message) end
  dedupe.release(message)
  erase(keys.of('message', message.id))
end

function messages.body(message)
  return not message.flow and cells.text(keys.of('message', message.id), 'body') or ''
end

function messages.view(message) return { format(message), messages.body(message) } end

--@on_demand messages

function messages.exhaust(message)
  count_stat('exhausted')
  if message.discard then return messages.remove(message) end
  messages.unlist(message)
  if message.wake then outbox.drop(message) end
  message.dead, message.due, message.lease = next_order(), NOW, nil
  messages.enlist(message)
  slots.end_message(message)
end

-- Until its gate schedules it, no worker looks at the message and no relay wakes one for it.
function messages.park(message)
  messages.unlist(message)
  if message.wake then outbox.drop(message) end
  if message.lease then end_lease(message) end
  message.parked, message.due, message.lease = 1, message.due or NOW, nil
  messages.enlist(message)
end

function messages.revive(message)
  message.attempt, message.crashed = 0, nil
  messages.schedule(message, NOW)
end

-- The message that a call names by `id`, or by `queue` and `key`.
function messages.require_named()
  local held = not call.id and cells.load(keys.dedupe(nil, call.queue, call.key), 'holder')
  local id = call.id or (held and held.id)
  return id and messages.load(id) or refuse('MESSAGE_NOT_FOUND', call.id or call.key)
end
