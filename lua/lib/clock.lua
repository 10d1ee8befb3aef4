-- Time is Redis's, in milliseconds, plus whatever a test has skipped.
--@include keys

-- The relay's mark comes in the same read, so that a namespace without one pays nothing for it.
local SKIPPED, RELAYED = unpack(redis.call('MGET', keys.clock, keys.relayed))
SKIPPED = tonumber(SKIPPED) or 0
local NOW = redis.call('TIME')
NOW = NOW[1] * 1000 + math.floor(NOW[2] / 1000) + SKIPPED

-- The time that a record gives as `due` or as `delay`, if it gives one.
local function due_time(record)
  return record.due or (record.delay and NOW + record.delay)
end

-- A score that sorts after all others in an index: the time in microseconds, with ties broken.
-- It is text, since Lua would round its 16 digits to 14.
local last_orders = {}
local function next_order(index)
  local last = last_orders[index] or tonumber(redis.call('ZRANGE', index, -1, -1, 'WITHSCORES')[2]) or 0
  last_orders[index] = math.max(NOW * 1000, last + 1)
  return string.format('%.0f', last_orders[index])
end
