-- Call: `queue` to narrow it.
-- Returns: {a record for each lane, a record for each queue with dead letters, 1 if either list was cut}.
--@include lanes

local function lane_depth(lane)
  local due = keys.due(lane)
  local ready, leased = read('ZCOUNT', due, '-inf', NOW), read('ZCOUNT', keys.leased(lane), '(' .. NOW, '+inf')
  local age = ready > 0 and NOW - lanes.first_due({ lane })
  return format({ lane = lane, ready = ready, leased = leased, delayed = read('ZCARD', due) - ready - leased, age = age })
end

return transaction(function()
  local live = lanes.starting(call.queue and call.queue .. '/' or '')
  local dead = call.queue and { call.queue } or read('ZRANGE', keys.dead_queues, 0, MAX_LANES)
  local truncated = #live > MAX_LANES or #dead > MAX_LANES
  live[MAX_LANES + 1], dead[MAX_LANES + 1] = nil, nil
  for i, lane in ipairs(live) do live[i] = lane_depth(lane) end
  for i, queue in ipairs(dead) do dead[i] = format({ queue = queue, dead = read('ZCARD', keys.dead(queue)) }) end
  return { live, dead, truncated and 1 or 0 }
end)
