-- Call: `run` to narrow them, the page, `omit_payloads`. Returns: a page of hook views.
--@include hooks
--@include pages

return transaction(function()
  return pages.walk({ call.run and keys.of('runhooks', call.run) or keys.hooks }, function(id)
    local hook = hooks.load(id)
    return hook and hooks.view(hook, call.omit_payloads)
  end)
end)
