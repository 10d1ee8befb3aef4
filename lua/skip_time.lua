-- Moves the namespace's clock by `delay`, or else to the next due message if all is quiet.
-- Returns: {milliseconds skipped, the new time}.
--@include lanes

local function until_next_message()
  local all = lanes.starting('')
  for _, lane in ipairs(all) do
    if read('EXISTS', keys.leased(lane)) == 1 then return 0 end
  end
  return math.max((lanes.first_due(all) or NOW) - NOW, 0)
end

return transaction(function()
  local skip = call.delay or until_next_message()
  if NOW + skip > call.end_of_time then refuse_over(call.end_of_time - NOW, 'duration') end
  if skip > 0 then
    SKIPPED, NOW = SKIPPED + skip, NOW + skip
    write('SET', keys.clock, SKIPPED)
    notify('all')
  end
  return { skip, NOW }
end)
