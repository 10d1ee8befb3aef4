-- Returns: {the counts as names and values, milliseconds that the oldest unpublished wake-up has waited}.
--   The lag is -1 if the namespace has no relay. It comes from the wake-ups that the relay will see next.
--@include messages

local SAMPLE = 100

return transaction(function()
  local lag = RELAYED and 0 or -1
  for _, id in ipairs(read('ZRANGE', keys.outbox, 0, SAMPLE - 1)) do
    local message = messages.load(id)
    if message and message.asked and not message.arrives then lag = math.max(lag, NOW - message.asked) end
  end
  return { read('HGETALL', keys.stats), lag }
end)
