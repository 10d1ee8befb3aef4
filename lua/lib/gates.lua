-- A gate is a limit for one group, `<limit>/<group>`. Work passes it with a ticket, which its owner's record keeps:
--   waiting  in the gate's line, by `rank` and then by `order`
--   called   it has a slot, and is on its way to a worker
--   begun    it has a slot, and has been counted towards the rate
-- `who` names the owner, for `slots.owner`. Each change to a gate ends with a review of its line.
-- The line is stored by `lane`, so that a review can pass over the lanes that are `away` (see lapses).
--@include limits
--@include runs

local gates = {}

-- How long a worker has to come for work that has been called, if other lanes wait.
local GRACE = 5000

--@on_demand gates

-- Each of them brings another review when it begins.
local CALLS_PER_REVIEW = 100
-- Beginnings are counted in slices of the period. A slice counts until its last one is a period old.
local SLICES = 20

local function limit_of(name) return string.match(name, '^[^/]*') end

local function load_gate(name)
  local key = keys.of('gate', name)
  local gate = cells.load(key, 'state') or { held = 0, called = 0, waiting = 0, lines = {}, away = {} }
  cells.save(key, 'state', gate)
  return gate
end

local function change(name)
  later('gate ' .. name, function() gates.review(name) end)
  return load_gate(name)
end

-- How many more can be called, and if only the rate is in the way, when that changes by itself.
local function room_in(name, gate)
  local concurrency, rate, per = limits.bounds(limit_of(name))
  local slices, begun = gate.slices or NONE, 0
  while slices[1] and (not rate or slices[1].last + per <= NOW) do table.remove(slices, 1) end
  for _, slice in ipairs(slices) do begun = begun + slice.count end
  gate.slices = slices[1] and slices
  local free = (concurrency or math.huge) - gate.held
  local room = math.min(free, (rate or math.huge) - begun - gate.called)
  return room, free > room and slices[1] and slices[1].last + per
end

local function count_beginning(name, gate)
  local _, rate, per = limits.bounds(limit_of(name))
  if not rate then return end
  gate.slices = gate.slices or {}
  local slice = gate.slices[#gate.slices]
  if not slice or slice.first + per / SLICES <= NOW then
    slice = { first = NOW, count = 0 }
    table.insert(gate.slices, slice)
  end
  slice.last, slice.count = NOW, slice.count + 1
end

local function line_of(name, lane) return 'line/' .. name .. '/' .. lane end

local function place(ticket)
  if ticket.state == 'waiting' then return line_of(ticket.gate, ticket.lane), ticket.rank, ticket.order .. ' ' .. ticket.who end
  return 'slots/' .. ticket.gate, ticket.order, ticket.who
end

local function count(gate, ticket, amount)
  local field = ticket.state == 'waiting' and 'waiting' or 'held'
  gate[field] = gate[field] + amount
  if ticket.state == 'called' then gate.called = gate.called + amount end
  if ticket.state == 'waiting' then runs.count(gate.lines, ticket.lane, amount) end
  gate.lane = gate.lane or ticket.lane
  if gate.lane ~= ticket.lane then gate.shared = 1 end
end

local function bring_back(gate, ticket) gate.away[ticket.lane], ticket.lapsed = nil, nil end

-- No state takes the ticket out. The caller saves its owner.
local function set_state(gate, ticket, state)
  -- The rest of its lane is parked, so without it no worker could show that it is back.
  if ticket.lapsed then bring_back(gate, ticket) end
  if ticket.state then
    count(gate, ticket, -1)
    index.remove(keys.index, place(ticket))
  end
  ticket.state = state
  if state then
    count(gate, ticket, 1)
    index.add(keys.index, place(ticket))
  end
end

-- A gate that has no tickets lasts only for as long as its beginnings count.
local function tidy(name, gate)
  local key, is_idle = keys.of('gate', name), gate.held + gate.waiting == 0
  if is_idle and not gate.slices then return erase(key) end
  local ends = is_idle and gate.slices[#gate.slices].last + select(3, limits.bounds(limit_of(name))) or nil
  if ends ~= gate.ends then expire(key, ends) end
  gate.ends = ends
end

-- Has the sweep look for lapsed slots by `time`. No time calls that off.
function gates.watch(name, gate, time)
  if gate.check and time and gate.check <= time then return end
  if gate.check then index.remove(keys.index, 'watched-gates', gate.check, name) end
  gate.check = time
  if not time then return end
  index.add(keys.index, 'watched-gates', time, name)
  notify_chores(time)
end

local function front_of_line(name, gate, wanted)
  local front = {}
  for lane in pairs(wanted > 0 and gate.lines or NONE) do
    local line = line_of(name, lane)
    for _, entry in ipairs(gate.away[lane] and NONE or index.list(keys.index, line, { limit = wanted })) do
      front[#front + 1], entry.list = entry, line
    end
  end
  if gate.shared then sort_by_position(front) end
  for extra = #front, wanted + 1, -1 do front[extra] = nil end
  return front
end

-- Whether a run that its worker has yet to bring could be owed the room that is left.
local function is_contested(name, room)
  return room > 0 and room <= CALLS_PER_REVIEW and limits.has_several_lanes(limit_of(name))
end

-- Calls as many from the line as there is room for. If the rate stops the next one, that one's own timer is set,
-- so that its worker comes to ask again. Returns that time.
function gates.review(name)
  local gate = load_gate(name)
  local room, opens = room_in(name, gate)
  local calls = math.max(math.min(room, CALLS_PER_REVIEW), 0)
  if gate.waiting > 0 and is_contested(name, room) then
    for _, ticket in ipairs(slots.latecomers(name, gate, calls)) do set_state(gate, ticket, 'waiting') end
  end
  local wanted = math.min(gate.waiting, calls + (opens and calls >= room and 1 or 0))
  for i, entry in ipairs(front_of_line(name, gate, wanted)) do
    local order, who = string.match(entry.id, '^(%d+) (.*)')
    local ticket, owner = slots.owner(who)
    if not (ticket and ticket.order == order and ticket.state == 'waiting' and place(ticket) == entry.list) then
      index.remove(keys.index, entry.list, entry.order, entry.id)
      change(name)
    elseif i <= calls then
      set_state(gate, ticket, 'called')
      owner.call()
    else
      owner.remind(opens)
    end
  end
  gates.watch(name, gate, gate.shared and gate.waiting > 0 and NOW + GRACE or nil)
  tidy(name, gate)
  return opens
end

gates.load, gates.touch = load_gate, change

function gates.name(limit, group) return limit.name .. '/' .. (group or '') end
function gates.has_rate(ticket) return select(2, limits.bounds(limit_of(ticket.gate))) end

-- Whether the work may begin now. Otherwise its ticket waits. The owner's record has the ticket already.
function gates.pass(ticket)
  local gate = change(ticket.gate)
  local room = room_in(ticket.gate, gate)
  bring_back(gate, ticket)
  local is_clear = not ticket.state and room > 0 and gate.waiting == 0 and not is_contested(ticket.gate, room)
  if not is_clear then
    if not ticket.state then set_state(gate, ticket, 'waiting') end
    if ticket.state == 'waiting' and room > 0 then gates.review(ticket.gate) end
    if ticket.state ~= 'called' then return false end
  end
  set_state(gate, ticket, 'begun')
  count_beginning(ticket.gate, gate)
  return true
end

function gates.leave(ticket) set_state(change(ticket.gate), ticket, nil) end

-- Takes back the slot of a ticket that was called. It keeps its place, and its lane is passed over until it asks.
function gates.send_away(ticket)
  local gate = change(ticket.gate)
  set_state(gate, ticket, 'waiting')
  gate.away[ticket.lane], ticket.lapsed = 1, 1
end

function gates.move(ticket, lane)
  local gate, state = change(ticket.gate), ticket.state
  set_state(gate, ticket, nil)
  ticket.lane = lane
  set_state(gate, ticket, state)
end

-- For the copy of a ticket whose owner has gone, and may have left the gate before that.
function gates.leave_if_held(ticket)
  if not index.at(keys.index, 'slots/' .. ticket.gate, tonumber(ticket.order)) then return end
  ticket.state = 'begun'
  gates.leave(ticket)
end

-- Reviews a share of the lines of a limit that has changed. `job` is its name, and perhaps the last line reviewed.
function gates.follow_change(job)
  local name, after = string.match(job, '^(%S+) ?(.*)')
  while effort < SHARE_OF_EFFORT do
    local line = index.lists(keys.index, 'line/' .. name .. '/', after ~= '' and after or nil, 1)[1]
    if not line then return end
    after = line.name
    gates.review(string.match(after, '^line/([^/]*/[^/]*)'))
  end
  index.add(keys.index, 'changed-limits', 0, name .. ' ' .. after)
  notify_chores(NOW)
end

-- For ExplainRun: {the gate, the ticket's owner, the slots that are taken, the owners of some of them}.
function gates.view(ticket)
  local holders = {}
  for i, entry in ipairs(index.list(keys.index, 'slots/' .. ticket.gate, { limit = 5 })) do holders[i] = entry.id end
  return { ticket.gate, ticket.who, cells.load(keys.of('gate', ticket.gate), 'state').held, holders }
end
