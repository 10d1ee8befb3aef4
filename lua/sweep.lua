-- A bounded share of a namespace's chores: cancelling the children of cancelled runs, and clearing what
-- expired runs and hooks left in the indexes.
-- Returns: milliseconds until there is more to do, or -1.
--@include lifecycle

local SHARE = 100

local function expired(index) return read('ZRANGEBYSCORE', index, '-inf', NOW, 'LIMIT', 0, SHARE) end
local function first_expiry(index) return tonumber(read('ZRANGE', index, 0, 0, 'WITHSCORES')[2]) or math.huge end

return transaction(function()
  for _, id in ipairs(read('SRANDMEMBER', keys.cancelling, SHARE)) do
    local child = runs.load(id)
    write('SREM', keys.cancelling, id)
    if child and child.parent and not child.finished then
      lifecycle.finish(child, 'cancelled', { type = 'run_cancelled' })
    end
  end
  commit()
  for _, id in ipairs(expired(keys.expiring)) do retention.clear_expired(id) end
  for _, id in ipairs(expired(keys.expiring_hooks)) do retention.remove_hook(id) end

  if read('EXISTS', keys.cancelling) == 1 then return 0 end
  local first = math.min(first_expiry(keys.expiring), first_expiry(keys.expiring_hooks))
  return first < math.huge and math.max(first - NOW, 0) or -1
end)
