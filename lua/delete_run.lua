-- Removes a finished run and its hooks. Call: `run`. Returns: 1 if there was one.
--@include retention

return transaction(function()
  local run = runs.load(call.run)
  if not run then return 0 end
  if not run.finished then refuse('WRONG_RUN_STATUS', run.id, { status = run.status }) end
  for _, hook in ipairs(hooks.of_run(run)) do retention.remove_hook(hook.id) end
  retention.remove_run(run, attributes.load(run))
  return 1
end)
