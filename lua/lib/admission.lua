-- Which events a run takes. Each rule checks, then appends, and returns the slot and perhaps the name
-- of a flag of Outcome. A rule changes nothing before its last check.
--@include children
--@include waits

local rules = {}

local INBOX = '%24inbox'

function rules.run_started(run, event)
  if run.start_slot then return run.start_slot, 'replayed' end
  log.require_room(run)
  run.start_slot, run.started = log.append(run, event), NOW
  lifecycle.set_status(run, 'running')
  return run.start_slot
end

-- A full log still takes the event that ends it.
function rules.run_completed(run, event) return lifecycle.finish(run, 'completed', event) end
function rules.run_cancelled(run, event) return lifecycle.finish(run, 'cancelled', event) end

function rules.run_failed(run, event)
  local step = event.step and steps.load(run, event.step)
  run.setback = step and step.status == 'failed' and step.outcome
  return lifecycle.finish(run, 'failed', event)
end

function rules.attr_set(run, event)
  log.require_room(run)
  attributes.save(run, attributes.changed(attributes.load(run), event.changes))
  return log.append(run, event)
end

function rules.step_created(run, event)
  local step = steps.load(run, event.id)
  if step and event.must_create then refuse('STEP_EXISTS', event.id, { status = step.status }) end
  if step then return step.slot, 'replayed' end
  log.require_room(run)
  if event.child then start_child(run, event) end
  return steps.create(run, event), 'step_created'
end

local function open_step(run, event)
  local step = steps.load(run, event.id) or refuse('STEP_NOT_FOUND', event.id)
  if step.finished then refuse('STEP_FINISHED', event.id, { status = step.status }) end
  if not event.joined then log.require_room(run) end
  return step
end

function rules.step_started(run, event)
  local step = open_step(run, event)
  if call.honor_retry_after and step.due and step.due > NOW then
    refuse('TOO_EARLY', event.id, { retry_after = step.due - NOW })
  end
  step.status, step.attempt, step.started, step.due = 'running', step.attempt + 1, step.started or NOW, nil
  steps.save(run, step)
  return log.append(run, event, { attempt = step.attempt })
end

local function step_with_result_due(run, event)
  local step = open_step(run, event)
  if (call.strict and step.status ~= 'running') or (event.attempt and event.attempt ~= step.attempt) then
    refuse('STEP_NOT_RUNNING', event.id, { status = step.status })
  end
  return step
end

function rules.step_retrying(run, event)
  local step = step_with_result_due(run, event)
  step.status, step.due = 'pending', due_time(event)
  step.outcome = log.append(run, event, { due = step.due })
  steps.save(run, step)
  return step.outcome
end

function rules.step_completed(run, event) return steps.finish(run, step_with_result_due(run, event), event) end
rules.step_failed = rules.step_completed

function rules.wait_created(run, event)
  local wait = waits.load(run, event.id)
  if wait and wait.slot then return wait.slot, 'replayed' end
  if event.automatic and not run.managed then
    refuse('NOT_SUPPORTED', 'runs%20of%20other%20SDKs', { field = 'automatic' })
  end
  log.require_room(run)
  return waits.create(run, event)
end

function rules.wait_completed(run, event)
  local wait = waits.load(run, event.id)
  if wait and wait.closing then return wait.closing, 'replayed' end
  log.require_room(run)
  return waits.complete(run, event)
end

function rules.hook_created(run, event)
  local hook = hooks.load_in(run, event.id)
  if hook then return hook.slot, 'replayed' end
  local owner = hooks.owner(event.token)
  if hooks.load(event.id) or (owner and call.strict_batch) then refuse('HOOK_CONFLICT', event.id) end
  log.require_room(run)
  if owner and not event.force then
    event.type = 'hook_conflict'
    return log.append(run, event, { owner = owner.run }), 'hook_conflict'
  end
  return hooks.create(run, event, owner)
end

function rules.hook_conflict(run, event)
  log.require_room(run)
  return log.append(run, event)
end

-- A webhook takes one request and then, if it is manual, one response to that request.
local function takes(hook, event)
  if hook.disposed then return false end
  if not hook.webhook then return true end
  if hook.request then return event.response_to == hook.request end
  return event.request
end

function rules.hook_received(run, event)
  local hook = event.id ~= INBOX and (hooks.load_in(run, event.id) or refuse('HOOK_NOT_ACTIVE', event.id))
  if hook and hook.by_run then refuse('HOOK_TAKEN_OVER', event.id) end
  if hook and not takes(hook, event) then refuse('HOOK_NOT_ACTIVE', event.id) end
  if run.accepts and event.payload ~= '' and string.match(event.payload, '^[^;]*') ~= run.accepts then
    refuse('CONTENT_TYPE_REFUSED', run.accepts)
  end
  log.require_room(run)
  local slot = log.append(run, event)
  if event.resume then cells.save(keys.of('last', run.id), 'resume:' .. event.resume, { slot = slot }) end
  if hook then
    hook.received = NOW
    hooks.save(hook)
    if hook.webhook and (hook.request or hook.webhook ~= 'manual') then hooks.close(hook) end
    if hook.webhook then hook.request = hook.request or slot end
  end
  return slot
end

function rules.hook_disposed(run, event)
  local hook = hooks.load_in(run, event.id) or refuse('HOOK_NOT_ACTIVE', event.id)
  if hook.closing then return hook.closing, 'replayed' end
  log.require_room(run)
  hook.closing, hook.given_up = log.append(run, event), not hook.disposed and 1
  hooks.close(hook)
  return hook.closing
end

local function is_late_result(run, event)
  local step = (event.type == 'step_completed' or event.type == 'step_failed') and steps.load(run, event.id)
  return step and step.status == 'running'
end

local function admit(run, event)
  local earlier = event.resume and cells.load(keys.of('last', run.id), 'resume:' .. event.resume)
  if earlier then return earlier.slot, 'replayed' end
  if run.status == 'cancelled' and event.type == 'run_cancelled' then return run.closing, 'replayed' end
  if run.finished and not is_late_result(run, event) then runs.require_unfinished(run) end
  return rules[event.type](run, event)
end

-- An event is three arguments: a record, its body and its payload. A child run adds its record and body.
local function event_argument()
  local event = parse(argument())
  event.body, event.payload = argument(), argument()
  if event.child then event.child, event.child_body = parse(argument()), argument() end
  return event
end
