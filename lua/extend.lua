-- Call: `tokens`, `lease`. Returns: the tokens that are lost.
--@include leases
--@include workers

return transaction(function()
  allow_when_full()
  local lost, worker = {}, nil
  for _, token in ipairs(items(call.tokens)) do
    local message = leases.find(token)
    if message then messages.lease_until(message, NOW + call.lease) else lost[#lost + 1] = token end
    worker = message and message.worker or worker
  end
  if worker then workers.keep(worker, call.lease) end
  return table.concat(lost, ',')
end)
