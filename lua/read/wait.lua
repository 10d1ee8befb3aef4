-- Call: `run`, `id`. Returns: the wait's view.
--@include waits

return transaction(function()
  local run = runs.require(call.run)
  local wait = waits.load(run, call.id)
  return waits.view(run, wait and wait.slot and wait or refuse('WAIT_NOT_FOUND', call.id))
end)
