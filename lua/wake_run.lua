-- Completes a run's open waits, and has it delivered even if it was dead-lettered.
-- Call: `run`, `waits` to narrow them, `request`. Returns: how many were completed.
--@include receipts
--@include waits

local function wake(run)
  local completed = 0
  if run.finished then return '0' end
  local ids = call.waits and items(call.waits) or read('ZRANGE', keys.of('sleeps', run.id), 0, 999)
  for _, id in ipairs(ids) do
    local wait = waits.load(run, id)
    if wait and not wait.closing then
      waits.complete(run, { type = 'wait_completed', id = id })
      completed = completed + 1
    end
  end
  local flow = flows.load(run)
  if flow and flow.dead then
    flow.attempt = 0
    messages.schedule(flow, NOW)
  end
  flows.wake(run)
  return tostring(completed)
end

return transaction(function() return once_in_run('wake', wake) end)
