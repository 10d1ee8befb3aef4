-- Call: the number of `messages`, `cause` a lease to acknowledge, `request`. Arguments: the messages.
-- Returns: see `enqueue`.
--@include enqueue
--@include leases
--@include receipts

return transaction(function()
  return once('enqueue', function()
    -- The cause goes first, so that its key is free. A repeat finds it gone, and only duplicates to queue.
    local lost = call.cause and not leases.find(call.cause)
    leases.settle_cause(call.cause, lost)
    local ids = enqueue()
    if lost and (ids == '' or string.find(ids, '+', 1, true)) then refuse('LEASE_LOST') end
    return ids
  end)
end)
