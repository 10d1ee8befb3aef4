-- Makes a mutation safe to repeat: the answer to `call.request` is kept, and a repeat gets it back.
--@include transaction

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
