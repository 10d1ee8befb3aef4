-- Call: `id`, or `queue` and `key`. Returns: {the time, the message's view}.
--@include messages

return transaction(function() return { NOW, messages.view(messages.require_named()) } end)
