-- Call: `run`, the page, `omit_payloads`. Returns: a page of step views.
--@include pages
--@include steps

return transaction(function()
  local run = runs.require(call.run)
  return pages.walk({ keys.of('steporder', run.id) }, function(id)
    return steps.view(run, steps.load(run, id), call.omit_payloads)
  end)
end)
