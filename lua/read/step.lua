-- Call: `run`, `id`, `omit_payloads`. Returns: the step's view.
--@include steps

return transaction(function()
  local run = runs.load(call.run)
  return steps.view(run, run and steps.load(run, call.id) or refuse('STEP_NOT_FOUND', call.id), call.omit_payloads)
end)
