-- When work takes and gives up a slot of a limit. Each keeps its ticket (see gates) in its own record.
--   A message  from its first delivery until it is finished or dead. While it waits, it is parked.
--   A run      from its first delivery until it is dead, or has ended and no worker holds it. Its flow is parked.
--   A step     for one attempt, and no longer than its run's lease. A wait in the log stands in for its start.
-- The limit comes from the worker that is about to do the work, so whoever starts the work need not know of it.
--@include gates
--@include steps
--@include waits

--@on_demand slots

local FRONT_OF_LINE = 0
-- Runs that have a slot are in their lane too while they are ready.
local MOST_PASSED_OVER = 100

-- `work` is a message or a run.
local function new_ticket(gate, work, who, order)
  return { gate = gate, lane = work.lane, rank = turns.rank(work.priority) + 1, order = order or next_order(), who = who }
end

local function drop_own_ticket(keeper)
  gates.leave(keeper.ticket)
  keeper.ticket = nil
end

-- Messages and runs.

local function keeper_of(message) return message.flow and runs.stored(message.run) or message end

-- Tells the limit of the run's lane, and of the others that this worker would bring under it.
local function note_lanes(limit, lane)
  local start = string.match(lane, '^[^/]*/[^/]*/[^/]*/')
  for workflow, other in pairs(call.taker.limits) do
    if other.name == limit.name then limits.note_lane(limit.name, start .. workflow) end
  end
  for _, each in ipairs(call.lanes or NONE) do
    if (call.taker.limits[lanes.workflow(each)] or NONE).name == limit.name then limits.note_lane(limit.name, each) end
  end
end

-- A ticket that `latecomers` has `guessed` stands only if the run's own worker has that limit.
local function check_guess(run, limit)
  local name = string.match(run.ticket.gate, '^[^/]*')
  run.ticket.guessed = nil
  runs.save(run)
  if limit and limit.name == name then return limits.declare(limit) end
  limits.forget_lane(name, run.lane)
  drop_own_ticket(run)
end

-- Whether a message that is due can be delivered. Otherwise it is parked. `limit` is the worker's, if it has one.
function slots.admit(message, limit)
  local keeper = keeper_of(message)
  if keeper.ticket and keeper.ticket.guessed then check_guess(keeper, limit) end
  local ticket = keeper.ticket
  if not (ticket or limit) then return true end
  if not ticket then
    limits.declare(limit)
    if message.flow then note_lanes(limit, message.lane) end
    local who = message.flow and 'run/' .. message.run or 'message/' .. message.id
    ticket = new_ticket(gates.name(limit, message.group), message, who, keeper.order)
    keeper.ticket = ticket
  elseif ticket.state == 'begun' then
    if message.flow or not gates.has_rate(ticket) then return true end
    -- Another attempt counts towards the rate, and must not be overtaken while it waits for that.
    gates.leave(ticket)
    ticket.rank = FRONT_OF_LINE
  end
  -- Its lease has run out, and may be gone by the time that it is delivered.
  if message.lease then message.crashed = 1 end
  messages.save(message)
  return gates.pass(ticket) or messages.park(message)
end

-- The lists of a group's ready flows in the lanes of a limit, each with its lane and the range that is ready.
local function ready_lists(name, group)
  local known, prefix, found = limits.load(name).lanes, turns.ready_list(group, ''), {}
  for _, head in ipairs(index.lists(keys.index, prefix, nil, MAX_LANES)) do
    local lane = string.sub(head.name, #prefix + 1)
    if known[lane] then found[#found + 1] = { head.name, lane } end
  end
  for lane in pairs(group == '' and known or NONE) do found[#found + 1] = { lanes.list(lane, 'due'), lane, NOW } end
  return found
end

-- Gives tickets to the first runs of a gate's group that no worker has brought yet, so that each lane has
-- `wanted` in the line if it can. Returns those tickets.
function slots.latecomers(name, gate, wanted)
  local tickets = {}
  for _, ready in ipairs(ready_lists(string.match(name, '^(.-)/(.*)'))) do
    local list, lane, high = unpack(ready)
    local lacking = gate.away[lane] and 0 or wanted - (gate.lines[lane] or 0)
    local range = { high = high, limit = wanted + math.min(gate.held, MOST_PASSED_OVER) }
    for _, entry in ipairs(lacking > 0 and index.list(keys.index, list, range) or NONE) do
      local flow = lacking > 0 and messages.load(entry.id)
      local run = flow and flow.flow and flow.lane == lane and flows.live_run(flow)
      if run and not (run.ticket or flow.lease or flow.dead) then
        run.ticket = new_ticket(name, run, 'run/' .. run.id, run.order)
        tickets[#tickets + 1], run.ticket.guessed, lacking = run.ticket, 1, lacking - 1
        runs.save(run)
      end
    end
  end
  return tickets
end

local function message_as_owner(message)
  return {
    call = function()
      local is_ready = message.due and message.due <= NOW and not (message.parked or message.lease)
      if is_ready then messages.save(message) else messages.schedule(message, math.min(message.due or NOW, NOW)) end
    end,
    send_away = function() messages.save(message) end,
    remind = function(time)
      if message.parked or (message.due or math.huge) > time then messages.schedule(message, time) end
    end,
  }
end

-- Steps. A run counts those that have `tickets`, and lists them as `waiting` or `holding`. Those that a
-- gate has relied on to ask again are also listed as `reminded`.

local function list_of(ticket) return ticket.state == 'waiting' and 'waiting' or 'holding' end

-- Mostly one step at a time has a slot. The run's record has that one's ID as `holding`, which saves three commands.
local function enlist_step(run, list, id, step)
  if list ~= 'holding' or (run.holding or id) ~= id then return runs.enlist(run, list, step.slot, id) end
  run.holding = id
  runs.save(run)
end

local function unlist_step(run, list, id, step)
  if list ~= 'holding' or run.holding ~= id then return runs.unlist(run, list, step.slot, id) end
  run.holding = nil
  runs.save(run)
end

-- A ticket names the step's latest `wait`.
local function open_wait(run, ticket)
  local wait = ticket.wait and waits.load(run, ticket.wait)
  return wait and not wait.closing and ticket.wait, wait
end

-- Has the step's start made again. Returns the slot of the event that says so.
local function end_wait(run, _, step)
  waits.fire_timers(run)
  local wait_id, wait = open_wait(run, step.ticket)
  if wait_id then flows.wake(run, waits.complete(run, wait_id)) end
  return wait and wait.closing
end

local function step_as_owner(run, id, step)
  local function rely_on()
    step.ticket.reminded = 1
    steps.save(run, id, step)
    runs.enlist(run, 'reminded', step.slot, id)
  end
  return {
    send_away = function()
      unlist_step(run, 'holding', id, step)
      runs.enlist(run, 'waiting', step.slot, id)
      rely_on()
    end,
    call = function()
      runs.unlist(run, 'waiting', step.slot, id)
      enlist_step(run, 'holding', id, step)
      step.ticket.told = end_wait(run, id, step)
      steps.save(run, id, step)
    end,
    remind = function(time)
      local wait_id, wait = open_wait(run, step.ticket)
      if not wait_id or (wait.timer or math.huge) <= time then return end
      if wait.timer then runs.unlist(run, 'timers', wait.timer, wait_id) end
      wait.timer = time
      waits.open(run, wait_id, wait)
      rely_on()
      -- A holder's poll must learn of the timer.
      notify('log:' .. run.id)
    end,
  }
end

function slots.free_step(run, id, step)
  if step.ticket.reminded then runs.unlist(run, 'reminded', step.slot, id) end
  unlist_step(run, list_of(step.ticket), id, step)
  runs.count(run, 'tickets', -1)
  runs.save(run)
  drop_own_ticket(step)
  steps.save(run, id, step)
end

-- Nothing if the attempt can start. Otherwise the slot of the `wait_created` that stands in for its start.
function slots.hold_back(run, event, step)
  local id, limit, group = event.id, event.limit, event.group and event.group[1] or run.group
  if step.ticket then
    end_wait(run, id, step)
    local is_same = limit and step.ticket.gate == gates.name(limit, group) and step.ticket.state ~= 'begun'
    if not is_same then slots.free_step(run, id, step) end
  end
  if not limit then return end
  if step.ticket then
    unlist_step(run, list_of(step.ticket), id, step)
  else
    limits.declare(limit)
    step.ticket = new_ticket(gates.name(limit, group), run, 'step/' .. run.id .. '/' .. id)
    runs.count(run, 'tickets', 1)
  end
  steps.save(run, id, step)
  local has_passed = gates.pass(step.ticket)
  enlist_step(run, list_of(step.ticket), id, step)
  if has_passed then return end
  local wait_id = 'limit%3A' .. id .. '%3A' .. (run.count + 1)
  step.ticket.wait = wait_id
  return waits.create(run, wait_id, log.make(run, 'wait_created', wait_id, { limit = limit.name }), nil, 1)
end

local function each_step(run, list, visit)
  local listed = run.tickets and runs.list(run, list) or NONE
  if list == 'holding' and run.holding then visit(run, run.holding, steps.load(run, run.holding)) end
  for _, entry in ipairs(listed) do visit(run, entry.id, steps.load(run, entry.id)) end
end

-- The run's holder has lost or given up its lease, so no body is in progress. A step keeps only a slot that a
-- holder who puts the run down cannot have heard of.
function slots.end_lease(run)
  local known = call.ack and call.known or math.huge
  each_step(run, 'holding', function(_, id, step)
    if step.ticket.state == 'begun' or (step.ticket.told or 0) <= known then slots.free_step(run, id, step) end
  end)
  -- Its whole line waits for such a step to ask, which it does not while its run is stopping or its code has changed.
  each_step(run, 'reminded', function(_, id, step)
    local closing = step.ticket.state == 'waiting' and (waits.load(run, step.ticket.wait) or NONE).closing
    if closing and closing <= known then slots.free_step(run, id, step) end
  end)
end

function slots.free_steps(run)
  each_step(run, 'waiting', slots.free_step)
  each_step(run, 'holding', slots.free_step)
end

-- The run has a new lane.
function slots.move(run)
  if run.ticket then gates.move(run.ticket, run.lane) end
  for _, list in ipairs({ 'waiting', 'holding' }) do
    each_step(run, list, function(_, id, step)
      gates.move(step.ticket, run.lane)
      steps.save(run, id, step)
    end)
  end
end

-- The ways that work ends.

-- While a worker still holds the run, its bodies may be in progress.
function slots.end_run(run)
  if run.flow then
    if run.ticket then gates.touch(run.ticket.gate) end
    each_step(run, 'waiting', slots.free_step)
    return each_step(run, 'holding', function(_, id, step)
      if step.ticket.state == 'called' then slots.free_step(run, id, step) end
    end)
  end
  slots.free_steps(run)
  if run.ticket then drop_own_ticket(run) end
  runs.save(run)
end

-- The message is finished or dead. The steps of a dead run ask again once it is redriven.
function slots.end_message(message)
  local keeper = keeper_of(message)
  if keeper.ticket then drop_own_ticket(keeper) end
  if not message.flow then return end
  each_step(keeper, 'waiting', end_wait)
  slots.free_steps(keeper)
end

-- Those of a finished run, which can expire while a worker holds it.
function slots.tickets_of(run)
  local tickets = { run.ticket }
  each_step(run, 'holding', function(_, _, step) tickets[#tickets + 1] = step.ticket end)
  return tickets[1] and tickets
end

-- The ticket that `who` has; how to `call` its owner, `remind` it to ask again at some time, or note that its
-- gate has had to `send_away` the ticket; and its run, if it has one.
function slots.owner(who)
  local kind, id, step_id = string.match(who, '^(%a+)/([^/]*)/?(.*)')
  if kind == 'message' then
    local message = messages.load(id)
    return message and message.ticket, message_as_owner(message)
  end
  local run = runs.glance(id)
  if not run or run.archived then return end
  if kind == 'run' then return run.ticket, message_as_owner(run.flow or flows.new(run)), run end
  local step = steps.load(run, step_id)
  return step and step.ticket, step_as_owner(run, step_id, step), run
end

-- The views of the gates that the run or its steps wait at.
function slots.awaited_by(run, most)
  local views = { run.ticket and run.ticket.state == 'waiting' and gates.view(run.ticket) or nil }
  for _, entry in ipairs(run.tickets and runs.list(run, 'waiting', { limit = most }) or NONE) do
    views[#views + 1] = gates.view(steps.load(run, entry.id).ticket)
  end
  return views
end
