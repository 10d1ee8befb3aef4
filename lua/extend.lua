-- Call: `tokens`, `lease`. Returns: the tokens that are lost.
--@include leases

return transaction(function()
  local lost = {}
  for _, token in ipairs(items(call.tokens)) do
    local message = leases.find(token)
    if message then messages.lease_until(message, NOW + call.lease) else lost[#lost + 1] = token end
  end
  return table.concat(lost, ',')
end)
