-- Makes a mutation safe to repeat: the answer to `call.request` is kept, and a repeat gets it back.
--@include runs

local RECEIPT_LIFE = 10 * 60 * 1000

-- `work` returns text. The second result says whether this was a repeat.
local function once(kind, work, life)
  if not call.request then return work() end
  local key = keys.request(kind, call.request)
  local answer = read('GET', key)
  if answer then return answer, true end
  answer = work()
  write('SET', key, answer)
  expire(key, NOW + (life or RECEIPT_LIFE))
  return answer
end

-- The same for a call on a run, which keeps the answer for as long as it is stored.
local function once_in_run(kind, work)
  local run = runs.require(call.run)
  if not call.request then return work(run) end
  local key, field = keys.of('last', run.id), kind .. ':' .. call.request
  local answer = read('HGET', key, field)
  if answer then return answer end
  answer = work(run)
  write('HSET', key, field, answer)
  runs.save(run)
  return answer
end
