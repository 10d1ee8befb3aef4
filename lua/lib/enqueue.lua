-- Puts callers' messages in the queue.
--@include messages

local function replace(id)
  local old = messages.load(id)
  if old and old.lease then
    -- Its handler is running, and may be the one that sets the alarm again: let it finish.
    old.replaced = 1
    messages.save(old)
  elseif old then
    messages.remove(old)
  end
end

local function enqueue_one(wanted, body)
  local message = { lane = wanted.lane, run = wanted.run, key = wanted.key, hold = wanted.hold }
  local run = wanted.run and runs.load(wanted.run)
  if run then
    local sdk = lanes.sdk(wanted.lane)
    if sdk ~= '' and sdk ~= lanes.sdk(run.lane) then body = '' end
    message.lane, message.run_order = run.lane, run.order
  end
  local holder = message.hold and dedupe.holder(message)
  if holder and message.hold ~= 'replace' then return '~' .. holder end
  if holder then replace(holder) end
  messages.create(message, math.max(due_time(wanted) or NOW, NOW))
  if message.hold then dedupe.hold(message) end
  if body ~= '' then write('HSET', keys.message(message.id), 'body', body) end
  return '+' .. message.id
end

-- Takes `call.messages` pairs of arguments, a record and a body. Returns their IDs, comma-separated,
-- each behind `+` if it is new and `~` if it is a duplicate.
local function enqueue()
  local results = {}
  for i = 1, call.messages or 0 do results[i] = enqueue_one(parse(argument()), argument()) end
  return table.concat(results, ',')
end
