-- Replaces a message's wake-up, unless another has taken the place of generation `wake` already.
-- Call: `id`, `wake`, and the `timer` that has just rung, which needs no cancelling.
--@include messages

return transaction(function()
  local message = messages.load(call.id)
  if message and not message.dead and message.wake == call.wake then
    if message.timer == call.timer then message.timer = nil end
    outbox.add(message)
    messages.save(message)
  end
end)
