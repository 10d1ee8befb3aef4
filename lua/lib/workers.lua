-- The workers that have called lately, and what each serves. Both keys expire by themselves.
--@include transaction

local workers = {}

local MAX_WORKERS, MAX_SERVINGS = 1000, 256
-- Longer than a long poll and the pause between two reports together.
local PRESENCE, RENEWAL = 75000, 5000

local function present_until(id, time)
  local last = tonumber(read('ZRANGE', keys.workers, -1, -1, 'WITHSCORES')[2]) or 0
  write('ZADD', keys.workers, time, id)
  expire(keys.workers, math.max(last, time))
  expire(keys.worker(id), time)
end

local function presence(id) return tonumber(read('ZSCORE', keys.workers, id)) end

local function renew(id, lease)
  write('HSET', keys.worker(id), 'seen', NOW)
  present_until(id, math.max(presence(id) or 0, NOW + math.max(PRESENCE, lease)))
end

-- Notes the worker of a Receive. If the list is full, the one that would leave first makes room.
function workers.report(lease)
  local id = call.worker
  if not presence(id) and read('ZCARD', keys.workers) >= MAX_WORKERS then
    local first = read('ZRANGE', keys.workers, 0, 0)[1]
    write('ZREM', keys.workers, first)
    erase(keys.worker(first))
  end
  if read('HLEN', keys.worker(id)) <= MAX_SERVINGS then
    local serving = { call.queues, call.sdk or '', call.deployment or '', call.workflows or '' }
    write('HSET', keys.worker(id), table.concat(serving, '/'), '')
  end
  renew(id, lease)
end

-- A worker that is too busy to ask for more work still extends its leases.
function workers.keep(id, lease)
  local time = presence(id)
  local stale = time and time < NOW + math.max(PRESENCE, lease) - RENEWAL
  if stale and read('EXISTS', keys.worker(id)) == 1 then renew(id, lease) end
end

-- The worker leaves the list at `time`, unless it is heard from again.
function workers.dismiss(id, time)
  if presence(id) then write('ZADD', keys.workers, time, id) end
end

function workers.present() return read('ZRANGEBYSCORE', keys.workers, '(' .. NOW, '+inf') end

-- When it was last heard from, and a list of `queues/sdk/deployment/workflows`.
function workers.describe(id)
  local servings = {}
  for _, field in ipairs(read('HKEYS', keys.worker(id))) do
    if field ~= 'seen' then servings[#servings + 1] = field end
  end
  return read('HGET', keys.worker(id), 'seen') or '0', servings
end
