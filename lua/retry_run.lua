-- Reopens a failed run.
-- Call: `run`, `request`.
--@include receipts
--@include reopening

local function retry(run)
  if run.status ~= 'failed' then refuse('WRONG_RUN_STATUS', run.id, { status = run.status }) end
  reopen(run)
  return ''
end

return transaction(function() return once_in_run('retry', retry) end)
