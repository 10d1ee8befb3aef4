-- Creates a run, or finds the one that this call made before.
-- Call: the run (see lifecycle.create), `wake` to queue it, `cause` a lease to acknowledge, `messages`.
-- Arguments: the body and payload of `run_created`, then the messages.
-- Returns: {1 if it is a replay, the run's view}. With `omit_new`, only a replay has the view.
--@include enqueue
--@include leases
--@include lifecycle
--@include run_view

return transaction(function()
  local body, payload = argument(), argument()
  local run = runs.load(call.id)
  local replayed = run ~= nil
  if replayed and run.digest ~= call.digest then refuse('RUN_CONFLICT', call.id, { status = run.status }) end
  if not replayed then
    run = lifecycle.create(call, body, payload)
    if call.wake then flows.wake(run) end
    enqueue()
  end
  leases.settle_cause(call.cause, replayed)
  commit()
  if call.omit_new and not replayed then return { 0, {} } end
  return { replayed and 1 or 0, run_view(run, call.omit_input) }
end)
