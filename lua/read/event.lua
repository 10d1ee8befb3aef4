-- Call: `run`, `slot`, `omit_payloads`. Returns: the stored event.
--@include runs

return transaction(function()
  local run = runs.require(call.run)
  if call.slot < 1 or call.slot > run.count then refuse('EVENT_NOT_FOUND', tostring(call.slot)) end
  return log.read(run.id, call.slot, call.omit_payloads)
end)
