-- Gives a step its child run: a new one, or the one that its parent had before it was retried.
--@include reopening

-- '$parentRunId' and '$rootRunId', in hex.
local PARENT_KEY, ROOT_KEY = '24706172656e7452756e4964', '24726f6f7452756e4964'

local function create_child(parent, event)
  local wanted = event.child
  local queue, sdk, deployment, workflow = lanes.split(wanted.lane)
  if deployment == '' then deployment = select(3, lanes.split(parent.lane)) end
  wanted.lane = table.concat({ queue, sdk, deployment, workflow }, '/')
  local root = parent.root or parent.id
  local family = PARENT_KEY .. ':' .. parent.id .. ',' .. ROOT_KEY .. ':' .. root
  wanted.attributes = (wanted.attributes or '') .. ',' .. family
  local notes = { parent = parent.id, root = root, deployment = deployment }
  local child = lifecycle.create(wanted, event.child_body, event.payload, notes)
  child.parent, child.parent_order, child.root = parent.id, parent.order, root
  flows.wake(child)
  return child
end

-- A new child would do the old one's finished steps again, and under other idempotency keys.
local function take_back(child, parent, wanted)
  local is_own = child.parent == parent.id and child.parent_order == parent.order and child.digest == wanted.digest
  local step = is_own and steps.load(parent, child.parent_step)
  local is_free = step and (step.finished or step.slot > (parent.retried_from or math.huge))
  if not is_free or step.slot > (parent.retried or 0) then refuse('RUN_CONFLICT', child.id) end
  if child.status == 'completed' then
    after_commit('finish ' .. child.id, function()
      local closing = log.read(child.id, child.closing)
      lifecycle.report_to_parent(child, { payload = string.sub(closing, #log.without_payload(closing) + 1) })
    end)
  elseif child.finished then
    reopen(child)
  end
  return child
end

local function start_child(parent, event)
  local earlier = runs.load(event.child.id)
  local child = earlier and take_back(earlier, parent, event.child) or create_child(parent, event)
  child.parent_step = event.id
  runs.save(child)
  write('SADD', keys.of('children', parent.id), child.id)
end
