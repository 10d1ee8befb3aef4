-- Hooks and the ownership of their tokens.
--@include flows

local hooks = {}

local MAX_HOOKS = 10000

function hooks.load(id)
  local hook = cells.load(keys.hook(id), 'view')
  if hook and not (hook.expires and hook.expires <= NOW) then return hook end
end

function hooks.save(hook)
  hook.updated = NOW
  cells.save(keys.hook(hook.id), 'view', hook)
end

function hooks.load_in(run, id)
  local hook = hooks.load(id)
  if hook and hook.run == run.id and hook.run_order == run.order then return hook end
end

function hooks.of_run(run)
  local found = {}
  for _, id in ipairs(run.hooks and read('ZRANGE', keys.of('runhooks', run.id), 0, -1) or {}) do
    found[#found + 1] = hooks.load_in(run, id)
  end
  return found
end

function hooks.owner(token)
  local owner = cells.load(keys.token(token), 'owner')
  if owner and not (owner.ends and owner.ends <= NOW) then return hooks.load(owner.id) end
end

-- The hook owns its token until `ends`, or with no end.
function hooks.take_token(hook, ends)
  cells.save(keys.token(hook.token), 'owner', { id = hook.id, ends = ends })
  expire(keys.token(hook.token), ends)
end

function hooks.free_token(hook)
  local owner = cells.load(keys.token(hook.token), 'owner')
  if owner and owner.id == hook.id then erase(keys.token(hook.token)) end
end

function hooks.close(hook)
  hook.disposed = hook.disposed or NOW
  hooks.free_token(hook)
  hooks.save(hook)
end

local function dispossess(owner, run, hook_id)
  owner.by_run, owner.by_hook = run.id, hook_id
  hooks.close(owner)
  local loser = runs.find(owner.run, owner.run_order)
  if not loser or loser.finished then return end
  local notes = { by_run = run.id, by_hook = hook_id }
  owner.closing = log.append(loser, { type = 'hook_disposed', id = owner.id }, notes)
  if loser.managed and loser ~= run then flows.wake(loser, owner.closing) end
end

-- Creates the hook, taking the token from `owner` if there is one.
function hooks.create(run, event, owner)
  if (run.hooks or 0) >= MAX_HOOKS then refuse_over(MAX_HOOKS, 'hooks_per_run') end
  if owner then dispossess(owner, run, event.id) end
  local notes = { from_run = owner and owner.run, from_hook = owner and owner.id }
  local hook = {
    id = event.id, token = event.token, webhook = event.webhook, created = NOW,
    run = run.id, run_order = run.order, lane = run.lane,
    retained = event.retained and event.retained > NOW and event.retained,
    slot = log.append(run, event, notes),
  }
  run.hooks = (run.hooks or 0) + 1
  -- An expired hook of this ID may not have been swept yet.
  erase(keys.hook(hook.id))
  write('ZREM', keys.expiring_hooks, hook.id)
  hooks.save(hook)
  hooks.take_token(hook)
  -- A copy of the event, as the hook can outlive the log.
  local fields = { NOW, event.type, event.id, format(notes), event.body, '' }
  write('HSET', keys.hook(hook.id), 'event', table.concat(fields, '|'))
  write('HSET', keys.hook(hook.id), 'metadata', event.payload)
  local order = next_order(keys.hooks)
  write('ZADD', keys.hooks, order, hook.id)
  write('ZADD', keys.of('runhooks', run.id), order, hook.id)
  return hook.slot
end

function hooks.view(hook, omit_payload)
  local key = keys.hook(hook.id)
  return { format(hook), read('HGET', key, 'event') .. (omit_payload and '' or read('HGET', key, 'metadata')) }
end
