-- Call: `queue`, `ids` to narrow its dead letters, `request`. Returns: `redriven remaining`.
--@include messages
--@include receipts

return transaction(function()
  return once('redrive', function()
    local dead, redriven = keys.dead(call.queue), 0
    for _, id in ipairs(call.ids and items(call.ids) or read('ZRANGE', dead, 0, 999)) do
      local message = messages.load(id)
      if message and message.dead and lanes.queue(message.lane) == call.queue then
        message.attempt, message.crashed, redriven = 0, nil, redriven + 1
        messages.schedule(message, NOW)
      end
    end
    return redriven .. ' ' .. read('ZCARD', dead) - redriven
  end)
end)
