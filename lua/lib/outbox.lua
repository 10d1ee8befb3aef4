-- The outbox has every live message of a relayed namespace, at the time when a relay must next look at it:
-- to publish its wake-up, or to publish another because the first should have done its work by then.
--
-- A message's `wake` is the generation of its wake-up, and `tries` counts the attempts to publish that one.
-- `asked` is when it came to need one.
-- Once it is published, `arrives` says when, and `carrier` or `timer` is its ID in the queue or timer service.
--@include transaction

local outbox = {}

function outbox.cancel_timer(timer)
  write('SADD', keys.spent_timers, timer)
  notify('outbox')
end

-- Asks for a new wake-up. The caller saves the message.
function outbox.add(message)
  if message.timer then outbox.cancel_timer(message.timer) end
  if message.arrives or not message.wake then message.asked = NOW end
  message.wake, message.tries, message.arrives, message.carrier, message.timer = ARGV[2], nil, nil, nil, nil
  write('ZADD', keys.outbox, NOW, message.id)
end

function outbox.drop(message)
  if message.timer then outbox.cancel_timer(message.timer) end
  message.wake, message.timer = nil, nil
  write('ZREM', keys.outbox, message.id)
end
