-- Appends `hook_received` for a token's owner and wakes its run.
-- Call: `token`, `hook` if that must be the owner, `request`. Arguments: the event.
-- Returns: {a record with `run`, `hook` and `slot`; 1 if it is a repeat}.
--@include admission
--@include receipts

local function resume()
  local hook = hooks.owner(call.token) or refuse('HOOK_NOT_FOUND')
  if call.hook and call.hook ~= hook.id then refuse('HOOK_TAKEN_OVER', call.hook) end
  local run = runs.find(hook.run, hook.run_order) or refuse('RUN_FINISHED', hook.run)
  local event = event_argument()
  event.id = hook.id
  waits.fire_timers(run)
  local slot = admit(run, event)
  flows.wake(run, slot)
  return format({ run = run.id, hook = hook.id, slot = slot })
end

return transaction(function()
  local answer, repeated = once('resume:' .. redis.sha1hex(call.token), resume, setting('dedupe_window'))
  return { answer, repeated and 1 or 0 }
end)
