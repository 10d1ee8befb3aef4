-- A lane is the work that one kind of worker can take: `queue/sdk/deployment/workflow`.
--@include transaction

local lanes = {}

local MANAGED_SDK = 'worldgate'
local MAX_LANES = 1000

function lanes.split(lane) return string.match(lane, '^(.-)/(.-)/(.-)/(.*)$') end
lanes.queue = remembering(function(lane) return string.match(lane, '^[^/]*') end)
function lanes.sdk(lane) return string.match(lane, '/([^/]*)') end
lanes.workflow = remembering(function(lane) return (select(4, lanes.split(lane))) end)

-- The lanes that hold a message and start with `prefix`. DEL sorts after all encoded text.
function lanes.starting(prefix, skip)
  return read('ZRANGEBYLEX', keys.lanes, '[' .. prefix, '(' .. prefix .. '\127', 'LIMIT', skip or 0, MAX_LANES + 1)
end

-- Of more lanes than one call can look at, a share picked at random, so that none is left out for good.
local function share_of_lanes(prefix)
  local first = lanes.starting(prefix)
  if #first <= MAX_LANES then return first end
  local shares = math.ceil(read('ZLEXCOUNT', keys.lanes, '[' .. prefix, '(' .. prefix .. '\127') / MAX_LANES)
  return lanes.starting(prefix, tonumber(string.sub(ARGV[2], -6), 16) % shares * MAX_LANES), true
end

-- The lanes of a worker. The call has its `queues`, and perhaps an `sdk`, a `deployment` and `workflows`.
-- The second result says whether some were left out.
function lanes.of_worker()
  local found, workflows, partial = {}, items(call.workflows), false
  for _, queue in ipairs(items(call.queues)) do
    for _, deployment in ipairs({ '', call.deployment }) do
      local prefix = queue .. '/' .. (call.sdk or '') .. '/' .. deployment .. '/'
      for _, workflow in ipairs(workflows) do found[#found + 1] = prefix .. workflow end
      if #workflows == 0 then
        local share, more = share_of_lanes(prefix)
        for _, lane in ipairs(share) do found[#found + 1] = lane end
        partial = partial or more
      end
    end
  end
  return found, partial
end

-- When the first message of any of these lanes is due, or its lease runs out.
function lanes.first_due(list)
  local first
  for _, lane in ipairs(list) do
    local due = tonumber(read('ZRANGE', keys.due(lane), 0, 0, 'WITHSCORES')[2])
    if due and (not first or due < first) then first = due end
  end
  return first
end
