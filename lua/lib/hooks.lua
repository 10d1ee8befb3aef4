-- Hooks and the ownership of their tokens.
--@include flows
--@include log

local hooks = {}
--@on_demand hooks

local MAX_HOOKS = 10000

-- Even if it has expired.
function hooks.stored(id)
  return cells.load(keys.of('hook', id), 'view') or marks.archive and stubs.borrow('hook', id, 'view', true) or nil
end

function hooks.load(id)
  local hook = hooks.stored(id)
  if hook and not (hook.expires and hook.expires <= NOW) then return hook end
end

function hooks.save(hook)
  hook.updated = NOW
  cells.save(keys.of('hook', hook.id), 'view', hook)
end

function hooks.load_in(run, id)
  local hook = hooks.load(id)
  if hook and hook.run == run.id and hook.run_order == run.order then return hook end
end

function hooks.of_run(run)
  if not run.hooks then return NONE end
  local found, listed = {}, runs.list(run, 'hooks')
  loans.each(#listed, function(i) found[#found + 1] = hooks.load_in(run, listed[i].id) end)
  return found
end

function hooks.owner(token)
  local owner = cells.load(keys.of('token', token), 'owner')
  if owner and not (owner.ends and owner.ends <= NOW) then return hooks.load(owner.id) end
end

-- The hook owns its token until `ends`, or with no end.
function hooks.take_token(hook, ends)
  cells.save(keys.of('token', hook.token), 'owner', { id = hook.id, ends = ends })
  expire(keys.of('token', hook.token), ends)
end

function hooks.free_token(hook)
  local owner = cells.load(keys.of('token', hook.token), 'owner')
  if owner and owner.id == hook.id then erase(keys.of('token', hook.token)) end
end

function hooks.close(hook)
  hook.disposed = hook.disposed or NOW
  hooks.free_token(hook)
  hooks.save(hook)
end

-- No time means never.
function hooks.expire(hook, time)
  if hook.expires then index.remove(keys.index, 'expiring-hooks', hook.expires, hook.id .. ' ' .. hook.order) end
  hook.expires = time
  cells.save(keys.of('hook', hook.id), 'view', hook)
  expire(keys.of('hook', hook.id), time)
  if time then index.add(keys.index, 'expiring-hooks', time, hook.id .. ' ' .. hook.order) end
end

function hooks.remove(hook)
  hooks.expire(hook, nil)
  hooks.free_token(hook)
  erase(keys.of('hook', hook.id))
  index.remove(keys.index, 'hooks', hook.order, hook.id)
end

local function dispossess(owner, run, hook_id)
  owner.by_run, owner.by_hook = run.id, hook_id
  hooks.close(owner)
  local loser = runs.open(owner.run, owner.run_order)
  if not loser then return end
  owner.closing = log.make(loser, 'hook_disposed', owner.id, { by_run = run.id, by_hook = hook_id })
  if loser.managed and loser ~= run then flows.wake(loser, owner.closing) end
end

-- Creates the hook, taking the token from `owner` if there is one.
function hooks.create(run, event, owner)
  if (run.hooks or 0) >= MAX_HOOKS then refuse_over(MAX_HOOKS, 'hooks_per_run') end
  if owner then dispossess(owner, run, event.id) end
  -- An expired hook of this ID may not have been swept yet.
  if hooks.stored(event.id) then hooks.remove(hooks.stored(event.id)) end
  local notes = owner and { from_run = owner.run, from_hook = owner.id }
  local hook = {
    id = event.id, token = event.token, webhook = event.webhook, created = NOW, order = next_order(),
    run = run.id, run_order = run.order, lane = run.lane,
    retained = event.retained and event.retained > NOW and event.retained or nil,
    slot = log.append(run, event, notes),
  }
  runs.count(run, 'hooks', 1)
  hooks.save(hook)
  hooks.take_token(hook)
  -- A copy of the event, as the hook can outlive the log.
  cells.save(keys.of('hook', hook.id), 'event', log.stored_form(string.format('[%d,"', NOW), event, notes))
  if event.payload then cells.save(keys.of('hook', hook.id), 'payload', text_of(event.payload)) end
  index.add(keys.index, 'hooks', hook.order, hook.id)
  runs.enlist(run, 'hooks', hook.order, hook.id)
  return hook.slot
end

function hooks.view(hook, omit_payload)
  local key = keys.of('hook', hook.id)
  local event = cells.text(key, 'event')
  return { format(hook), omit_payload and event or log.with_payload(event, key, 'payload') }
end
