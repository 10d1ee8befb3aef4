-- Call: `queue`, the page. Returns: a page of message views.
--@include messages
--@include pages

return transaction(function()
  return pages.walk({ keys.dead(call.queue) }, function(id) return messages.view(messages.load(id)) end)
end)
