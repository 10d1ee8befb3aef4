-- A worker has gone quiet: its leases end soon, unless it comes back and extends them.
-- Call: its lanes (see lanes.of_worker), `worker`, `lease`, and `skip`, the leases that earlier calls passed.
-- Returns: the `skip` of the next call, or -1.
--@include messages
--@include workers

local SHARE = 1000

return transaction(function()
  local ends, fewest_passed = NOW + call.lease, -1
  if call.worker then workers.dismiss(call.worker, ends) end
  for _, lane in ipairs(lanes.of_worker()) do
    local ids, passed = read('ZRANGEBYSCORE', keys.leased(lane), '(' .. ends, '+inf', 'LIMIT', call.skip, SHARE), 0
    for _, id in ipairs(ids) do
      local message = messages.load(id)
      if message.worker == call.worker then messages.lease_until(message, ends) else passed = passed + 1 end
    end
    if #ids == SHARE then fewest_passed = fewest_passed < 0 and passed or math.min(fewest_passed, passed) end
  end
  return fewest_passed < 0 and -1 or call.skip + fewest_passed
end)
