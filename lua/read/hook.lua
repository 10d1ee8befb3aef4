-- Call: `id` or `token`, `omit_payloads`. Returns: the hook's view.
--@include hooks

return transaction(function()
  local hook = call.id and hooks.load(call.id) or call.token and hooks.owner(call.token)
  return hooks.view(hook or refuse('HOOK_NOT_FOUND'), call.omit_payloads)
end)
