-- Call: `run`, the page. Returns: a page of wait views.
--@include pages
--@include waits

return transaction(function()
  local run = runs.require(call.run)
  return pages.walk({ keys.of('waitorder', run.id) }, function(id) return waits.view(run, waits.load(run, id)) end)
end)
