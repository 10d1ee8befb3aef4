-- What a run is waiting for. Call: `run`.
-- Returns: {the time, the run's view, its closing event, and views of its messages, open waits, unfinished
--   steps and open hooks, 1 if a worker serves its lane}.
--@include hooks
--@include run_view
--@include steps
--@include waits
--@include workers

local STRETCH, MOST = 500, 20

-- The views that `view_of` gives for the IDs in these lists, each once.
local function gather(lists, view_of)
  local found, seen = {}, {}
  for _, ids in ipairs(lists) do
    for _, id in ipairs(ids) do
      if #found == MOST then return found end
      found[#found + 1], seen[id] = not seen[id] and view_of(id) or nil, true
    end
  end
  return found
end

local function first(key) return read('ZRANGE', key, 0, STRETCH - 1) end
local function latest(key) return read('ZREVRANGE', key, 0, STRETCH - 1) end

-- Only a managed run's message can be found from the run. Others are looked for at both ends of its lane.
local function its_messages(run)
  local due, dead = keys.due(run.lane), keys.dead(lanes.queue(run.lane))
  local lists = run.managed and { { flow_id(run) } }
    or { first(keys.leased(run.lane)), first(due), latest(due), latest(dead) }
  return gather(lists, function(id)
    local message = messages.load(id)
    return message and message.run == run.id and not messages.outlived_run(message) and { format(message), '' }
  end)
end

local function open_waits(run, timers)
  return gather({ timers, latest(keys.of('waitorder', run.id)) }, function(id)
    local wait = waits.load(run, id)
    return not wait.closing and waits.view(run, wait)
  end)
end

local function unfinished_steps(run, timers)
  local known = {}
  for _, id in ipairs(timers) do known[#known + 1] = string.match(id, '^retry%%3A(.*)%%3A%d+$') end
  for _, id in ipairs(read('SRANDMEMBER', keys.of('children', run.id), MOST)) do
    known[#known + 1] = (runs.load(id) or {}).parent_step
  end
  -- Errors can be large, so only the first few come along.
  local room = 1024 * 1024
  return gather({ known, latest(keys.of('steporder', run.id)) }, function(id)
    local step = steps.load(run, id)
    if not step or step.finished then return nil end
    local view = steps.view(run, step, true, room < 0)
    room = room - #view[3]
    if room < 0 then view[3] = '' end
    return view
  end)
end

local function open_hooks(run)
  return gather({ run.managed and {} or latest(keys.of('runhooks', run.id)) }, function(id)
    local hook = hooks.load_in(run, id)
    return hook and not hook.disposed and hooks.view(hook, true)
  end)
end

local function has(list, item) return string.find(',' .. list .. ',', ',' .. item .. ',', 1, true) end

local function is_served(lane)
  if read('ZCOUNT', keys.leased(lane), '(' .. NOW, '+inf') > 0 then return true end
  local queue, sdk, deployment, workflow = lanes.split(lane)
  for _, id in ipairs(workers.present()) do
    for _, serving in ipairs((select(2, workers.describe(id)))) do
      local queues, its_sdk, its_deployment, workflows = lanes.split(serving)
      if has(queues, queue) and its_sdk == sdk and (deployment == '' or deployment == its_deployment)
        and (workflows == '' or has(workflows, workflow)) then return true end
    end
  end
end

return transaction(function()
  local run = runs.require(call.run)
  local view = run_view(run, true, true)
  if run.finished then return { NOW, view, log.read(run.id, run.closing, true), {}, {}, {}, {}, 0 } end
  local timers = read('ZRANGE', keys.of('timers', run.id), 0, MOST - 1)
  return {
    NOW, view, '', its_messages(run), open_waits(run, timers), unfinished_steps(run, timers), open_hooks(run),
    is_served(run.lane) and 1 or 0,
  }
end)
