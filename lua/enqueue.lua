-- Call: the number of `messages`, `cause` a lease to acknowledge, `request`. Arguments: the messages.
-- Returns: see `enqueue`.
--@include enqueue
--@include leases
--@include receipts

return transaction(function()
  return once('enqueue', function()
    leases.settle_cause(call.cause)
    return enqueue()
  end)
end)
