-- Call: `run`. Returns: its streams' names, in no order.
--@include transaction

return transaction(function() return read('SMEMBERS', keys.of('streams', call.run)) end)
