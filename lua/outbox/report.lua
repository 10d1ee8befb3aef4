-- Records what became of claimed wake-ups. Call: `count`.
-- Arguments: a record for each, with `id`, `wake`, and `check`, the time to look at it again. A published one
--   also has `arrives`, and perhaps `carrier` or `timer`. One that can never be delivered has `failure`.
--@include messages

local function report(outcome)
  local message = messages.load(outcome.id)
  if not message or message.wake ~= outcome.wake then
    if outcome.timer then outbox.cancel_timer(outcome.timer) end
  elseif outcome.failure and message.run then
    messages.remove(message)
  elseif outcome.failure then
    message.error = outcome.failure
    messages.exhaust(message)
  else
    message.arrives, message.carrier, message.timer = outcome.arrives, outcome.carrier, outcome.timer
    messages.save(message)
    write('ZADD', keys.outbox, outcome.check, message.id)
  end
end

return transaction(function()
  for _ = 1, call.count do report(parse(argument())) end
end)
