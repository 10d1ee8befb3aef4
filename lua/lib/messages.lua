-- Queue messages. A live one is in its lane's due index: at the time it is next delivered, which for a
-- leased one is when the lease runs out. A dead one is in its queue's dead letters instead.
--@include lanes
--@include outbox
--@include runs
--@include stats

local messages, dedupe = {}, {}

function messages.load(id) return cells.load(keys.message(id), 'state') end
function messages.save(message) cells.save(keys.message(message.id), 'state', message) end

-- A message, and the holder of its key, have the `run_order` of the run that they belong to.
local function has_gone(run_id, order) return order and not runs.find(run_id, order) end

function messages.outlived_run(message) return has_gone(message.run, message.run_order) end

local function dedupe_key(message)
  return keys.dedupe(message.run, lanes.queue(message.lane), message.key)
end

-- The ID of the message that holds this one's key, even if it is done.
function dedupe.holder(message)
  local held = cells.load(dedupe_key(message), 'holder')
  local lapsed = held and (held.ends and held.ends <= NOW or has_gone(message.run, held.run_order))
  if held and not lapsed then return held.id end
  held = message.run and runs.load(message.run) and cells.load(keys.of('last', message.run), 'key:' .. message.key)
  return held and held.id
end

function dedupe.hold(message)
  cells.save(dedupe_key(message), 'holder', { id = message.id, run_order = message.run_order })
  expire(dedupe_key(message))
end

local function own_hold(message)
  local held = message.hold and cells.load(dedupe_key(message), 'holder')
  return held and held.id == message.id and held
end

-- A message that came before its run belongs to the first run of that ID that it meets.
function messages.join_run(message)
  local run = message.run and not (message.run_order or message.flow) and runs.load(message.run)
  if not run then return end
  message.run_order = run.order
  messages.save(message)
  if own_hold(message) then dedupe.hold(message) end
end

-- The message is done with its key, which is freed or kept as its `hold` says.
function dedupe.release(message)
  local held = own_hold(message)
  if not held then return end
  local key = dedupe_key(message)
  if message.hold == 'until_ack' or message.hold == 'replace' or messages.outlived_run(message) then
    return erase(key)
  end
  local run = message.run and runs.load(message.run)
  if run and message.hold == 'until_run_end' then
    erase(key)
    cells.save(keys.of('last', run.id), 'key:' .. message.key, held)
    runs.save(run)
  else
    held.ends, held.run_order = NOW + setting('dedupe_window'), run and run.order
    cells.save(key, 'holder', held)
    expire(key, held.ends)
  end
end

local function drop_lease(message)
  if message.lease then write('ZREM', keys.leased(message.lane), message.id) end
  message.lease = nil
end

local function drop_if_empty(key, index, member)
  after_commit(key, function()
    if read('EXISTS', key) == 0 then write('ZREM', index, member) end
  end)
end

local function take_out_of_line(message)
  local queue = lanes.queue(message.lane)
  drop_lease(message)
  if message.wake then outbox.drop(message) end
  if message.dead then
    write('ZREM', keys.dead(queue), message.id)
    drop_if_empty(keys.dead(queue), keys.dead_queues, queue)
    message.dead = nil
  else
    write('ZREM', keys.due(message.lane), message.id)
    drop_if_empty(keys.due(message.lane), keys.lanes, message.lane)
  end
end

-- Every message that is to be delivered, for the first time or again, passes through here.
function messages.schedule(message, due)
  if message.dead then take_out_of_line(message) end
  drop_lease(message)
  if RELAYED then outbox.add(message) end
  message.due = due
  messages.save(message)
  write('ZADD', keys.due(message.lane), due, message.id)
  write('ZADD', keys.lanes, '0', message.lane)
  notify('queue:' .. lanes.queue(message.lane))
end

function messages.create(message, due)
  message.id, message.attempt, message.created = message.id or new_id(), 0, NOW
  messages.schedule(message, due)
  return message
end

function messages.lease_until(message, time)
  if time < message.due then
    notify('queue:' .. lanes.queue(message.lane))
    if RELAYED then outbox.add(message) end
  end
  message.due = time
  messages.save(message)
  write('ZADD', keys.due(message.lane), time, message.id)
  write('ZADD', keys.leased(message.lane), time, message.id)
end

function messages.remove(message)
  take_out_of_line(message)
  dedupe.release(message)
  erase(keys.message(message.id))
end

function messages.exhaust(message)
  count_stat('exhausted')
  if message.discard then return messages.remove(message) end
  local queue = lanes.queue(message.lane)
  take_out_of_line(message)
  message.dead, message.due = 1, NOW
  messages.save(message)
  write('ZADD', keys.dead(queue), next_order(keys.dead(queue)), message.id)
  write('ZADD', keys.dead_queues, '0', queue)
end

-- The message that a call names by `id`, or by `queue` and `key`.
function messages.require_named()
  local held = not call.id and cells.load(keys.dedupe(nil, call.queue, call.key), 'holder')
  local id = call.id or (held and held.id)
  return id and messages.load(id) or refuse('MESSAGE_NOT_FOUND', call.id or call.key)
end

function messages.body(message)
  return not message.flow and read('HGET', keys.message(message.id), 'body') or ''
end

function messages.view(message) return { format(message), messages.body(message) } end
