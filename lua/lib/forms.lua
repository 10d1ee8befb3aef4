-- The texts that stand for lanes, lists, their entries and events. Nothing here reads or writes.
--@include clock

-- lib/lanes.lua and lib/statuses.lua fill in the rest.
local lanes = {}
local statuses = { 'pending', 'running', 'completed', 'failed', 'cancelled', finished = { 'completed', 'failed', 'cancelled' } }

function lanes.workflow(lane) return string.match(lane, '^[^/]*/[^/]*/[^/]*/(.*)') end
function lanes.list(lane, kind) return 'lane/' .. lane .. '/' .. kind end
function statuses.list(status, workflow) return workflow and status .. '/' .. workflow or status end

local function flow_id(run) return 'run-' .. run.order .. '-' .. run.id end

-- A digest of 88 bits, so that a long ID takes no more room than a short one.
local function stub_field(kind, id) return string.sub(redis.sha1hex(kind .. ':' .. id), 1, 22) end

local LAST_POSITION = 9e15

local function digits(position)
  if type(position) == 'string' then return position end
  return string.format('%016d', position > LAST_POSITION and LAST_POSITION or position < 0 and 0 or position)
end

-- A position has 16 digits, so text order is list order.
local function entry_text(list, position, id) return list .. ' ' .. digits(position) .. ' ' .. (id or '') end

-- A stored time of up to nine digits counts from the run's creation, which saves a sixth of a short log.
local LONGEST_OFFSET = 999999999

local function creation_time(run) return math.floor(run.order / 1000) end

-- The start of a stored event, up to the quote that opens its body.
local function event_head(run, time)
  local offset = time - creation_time(run)
  return string.format('[%d,"', offset >= 0 and offset <= LONGEST_OFFSET and offset or time)
end
