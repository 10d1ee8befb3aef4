-- Reopens a failed run. Its SDK works out from the log which steps to run again.
-- Call: `run`, `request`.
--@include lifecycle
--@include receipts

-- What the workflow did to its hooks after `run.setback`, the failure of the step, is undone.
local function restore_hooks(run)
  local setback, open = run.setback or run.count, {}
  for _, hook in ipairs(hooks.of_run(run)) do
    if hook.slot > setback then
      hook.given_up = nil
      hooks.close(hook)
    elseif hook.given_up and hook.closing > setback then
      hook.disposed, hook.closing, hook.given_up = nil, nil, nil
      hooks.save(hook)
    end
    if not hook.disposed then open[#open + 1] = hook end
  end
  for _, hook in ipairs(open) do
    if (hooks.owner(hook.token) or hook) ~= hook then refuse('HOOK_CONFLICT', hook.id) end
    hooks.take_token(hook)
  end
end

local function reopen(run)
  if not run.managed then refuse('NOT_SUPPORTED', 'runs%20of%20other%20SDKs', { field = 'sdk' }) end
  if run.status ~= 'failed' then refuse('WRONG_RUN_STATUS', run.id, { status = run.status }) end
  log.require_room(run)
  restore_hooks(run)
  retention.stop(run)
  run.finished, run.closing, run.setback = nil, nil, nil
  lifecycle.set_status(run, run.started and 'running' or 'pending')
  log.append(run, { type = 'run_retried' })
  flows.wake(run)
  return ''
end

return transaction(function() return once_in_run('retry', reopen) end)
