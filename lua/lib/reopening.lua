-- Lets a run that has ended go on. Its SDK works out from the log which steps to run again.
--@include lifecycle

-- What the workflow did to its hooks after `run.setback`, the failure of the step, is undone.
local function restore_hooks(run)
  local setback, open, retired = run.setback or run.count, {}, {}
  for _, hook in ipairs(hooks.of_run(run)) do
    if hook.slot > setback then
      retired[#retired + 1] = hook
    elseif not hook.disposed or hook.given_up and hook.closing > setback then
      local owner = hooks.owner(hook.token)
      if owner and not hooks.load_in(run, owner.id) then refuse('HOOK_CONFLICT', hook.id) end
      open[#open + 1] = hook
    end
  end
  for _, hook in ipairs(retired) do
    hook.given_up = nil
    hooks.close(hook)
  end
  for _, hook in ipairs(open) do
    if hook.disposed then
      hook.disposed, hook.closing, hook.given_up = nil, nil, nil
      hooks.save(hook)
    end
    hooks.take_token(hook)
  end
end

local function reopen(run)
  if not run.managed then refuse('NOT_SUPPORTED', 'runs%20of%20other%20SDKs', { field = 'sdk' }) end
  log.require_room(run)
  restore_hooks(run)
  retention.stop(run)
  run.finished, run.closing, run.setback, run.retried_from = nil, nil, nil, run.setback
  lifecycle.set_status(run, run.started and 'running' or 'pending')
  run.retried = log.append(run, { type = 'run_retried' })
  flows.wake(run)
end
