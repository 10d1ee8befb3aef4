-- Reopens a failed run. Its SDK works out from the log which steps to run again.
-- Call: `run`, `request`.
--@include lifecycle
--@include receipts

local function reopen(run)
  if not run.managed then refuse('NOT_SUPPORTED', 'runs%20of%20other%20SDKs', { field = 'sdk' }) end
  if run.status ~= 'failed' then refuse('WRONG_RUN_STATUS', run.id, { status = run.status }) end
  log.require_room(run)
  for _, hook in ipairs(hooks.of_run(run)) do
    if not hook.disposed then
      if (hooks.owner(hook.token) or hook) ~= hook then refuse('HOOK_CONFLICT', hook.id) end
      hooks.take_token(hook)
    end
  end
  retention.stop(run)
  run.finished, run.closing = nil, nil
  lifecycle.set_status(run, run.started and 'running' or 'pending')
  log.append(run, { type = 'run_retried' })
  flows.wake(run)
  return ''
end

return transaction(function() return once_in_run('retry', reopen) end)
