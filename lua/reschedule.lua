-- Hands a message back without spending an attempt.
-- Call: `token`, `due` or `delay`, `reason`, a new `key`, `request`, and `unseen` if no worker ever got it.
--@include leases
--@include receipts

-- False if another message holds the new key.
local function rekey(message)
  local renamed = { id = message.id, lane = message.lane, run = message.run, key = call.key }
  if message.hold and (dedupe.holder(renamed) or message.id) ~= message.id then return false end
  dedupe.release(message)
  message.key = call.key
  if message.hold then dedupe.hold(message) end
  return true
end

return transaction(function()
  return once('reschedule', function()
    local message = leases.require(call.token)
    message.attempt = message.attempt - 1
    if not call.unseen then message.error, message.crashed = call.reason, nil end
    local wanted = not call.key or call.key == message.key or rekey(message)
    leases.settle(message, wanted and math.max(due_time(call) or NOW, NOW))
    return ''
  end)
end)
