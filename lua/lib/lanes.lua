-- A lane is the work that one kind of worker can take: `queue/sdk/deployment/workflow`. Its lists in the index:
--   arrived  ready messages that have a group or a priority, by turn (see turns)
--   coming   such messages that are not due yet, by when they are
--   due      other messages, by when they are due
--   leased   by when the lease runs out
--   parked   messages that wait for a limit
-- The first two sort before `due`, so the command that reads that list also tells whether they are empty.
--@include index

local MANAGED_SDK = 'worldgate'
local MAX_LANES = 1000

function lanes.split(lane) return string.match(lane, '^(.-)/(.-)/(.-)/(.*)$') end
function lanes.queue(lane) return string.match(lane, '^[^/]*') end
function lanes.sdk(lane) return string.match(lane, '/([^/]*)') end

--@on_demand lanes

-- The first entries of the list `due`, unless the lane has messages with a group or a priority.
function lanes.plain_front(lane, limit)
  return index.list_if_first(keys.index, 'lane/' .. lane .. '/', lanes.list(lane, 'due'), limit)
end

function lanes.has_ready(lane)
  local front = lanes.plain_front(lane, 1)
  if front then return front[1] and front[1].position <= NOW end
  for _, head in ipairs(lanes.heads(lane .. '/', nil, 3)) do
    if head.kind ~= 'leased' and head.time and head.time <= NOW then return true end
  end
end

-- It sorts before the queue's lanes, so that whoever lists those finds it at no cost.
function lanes.pause_mark(queue) return 'lane/' .. queue .. '/!paused' end
function lanes.is_paused(queue) return index.first(keys.index, lanes.pause_mark(queue)) ~= nil end

-- The first entry of each list whose lane starts with `prefix`, with its `lane`, its `kind`, and the `time` when it
-- is delivered, if it has one. The mark of a paused queue is of the kind `paused`, and has the queue as its lane.
function lanes.heads(prefix, after, limit)
  local heads = index.lists(keys.index, 'lane/' .. prefix, after, limit)
  for _, head in ipairs(heads) do
    head.lane, head.kind = string.match(head.name, '^lane/(.*)/!?(%a+)$')
    head.time = head.kind == 'arrived' and NOW or head.kind ~= 'parked' and head.kind ~= 'paused' and head.position
  end
  return heads
end
