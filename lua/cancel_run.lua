-- Appends `run_cancelled`. It has a script of its own so that a full Redis takes it, and no other append with it.
-- Call: `run`. Arguments: the event. Returns: 1 if the run was cancelled already.
--@include admission

return transaction(function()
  allow_when_full()
  local run = runs.require(call.run)
  waits.fire_timers(run)
  local _, flag = admit(run, event_argument())
  return flag == 'replayed' and 1 or 0
end)
