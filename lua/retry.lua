-- Records a failed attempt. Call: `token`, `error`, `delay`, `give_up`, `request`.
-- Returns: `exhausted` or nothing.
--@include leases
--@include receipts

local FIRST_DELAY, LONGEST_DELAY = 1000, 5 * 60 * 1000

return transaction(function()
  return once('retry', function()
    local message = leases.require(call.token)
    message.error, message.crashed = call.error, nil
    if not flows.is_obsolete(message) and (call.give_up or message.attempt >= message.max_attempts) then
      messages.exhaust(message)
      return 'exhausted'
    end
    leases.settle(message, NOW + (call.delay or math.min(FIRST_DELAY * 2 ^ (message.attempt - 1), LONGEST_DELAY)))
    return ''
  end)
end)
