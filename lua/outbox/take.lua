-- Claims the wake-ups that are to be published, and the timers that are to be cancelled.
-- Call: `limit`, and `claim`, the milliseconds for which other relays leave them alone.
-- Returns: {the time, the messages' states, the timers, milliseconds until there is more to do or -1}.
--@include messages

local ADOPTED = 'all'

-- Marks the namespace as relayed, and puts a share of the messages from before that in the outbox.
-- Until all are there, the mark holds the lane and the cursor to go on from.
local function adopt()
  local cursor, lane = string.match(RELAYED or '', '^(%d+) (.*)$')
  lane = lane or read('ZRANGE', keys.lanes, 0, 0)[1]
  if lane then
    local page = read('ZSCAN', keys.due(lane), cursor or '0', 'COUNT', call.limit)
    for i = 1, #page[2], 2 do
      local message = messages.load(page[2][i])
      if not message.wake then
        outbox.add(message)
        messages.save(message)
      end
    end
    cursor = page[1]
    if cursor == '0' then lane = read('ZRANGEBYLEX', keys.lanes, '(' .. lane, '+', 'LIMIT', 0, 1)[1] end
  end
  RELAYED = lane and cursor .. ' ' .. lane or ADOPTED
  write('SET', keys.relayed, RELAYED)
  return not lane
end

-- Returns the message if it needs a wake-up now.
local function claim(id)
  local message = messages.load(id)
  if not message then return write('ZREM', keys.outbox, id) end
  if message.arrives then outbox.add(message) end
  message.tries = (message.tries or 0) + 1
  messages.save(message)
  write('ZADD', keys.outbox, NOW + call.claim, id)
  return message
end

return transaction(function()
  commit()
  local adopted, claimed = RELAYED == ADOPTED or adopt(), {}
  for _, id in ipairs(read('ZRANGEBYSCORE', keys.outbox, '-inf', NOW, 'LIMIT', 0, call.limit)) do
    local message = claim(id)
    if message then claimed[#claimed + 1] = format(message) end
  end
  local timers = read('SPOP', keys.spent_timers, call.limit)
  local first = tonumber(read('ZRANGE', keys.outbox, 0, 0, 'WITHSCORES')[2])
  if not adopted or #timers == call.limit then first = NOW end
  return { NOW, claimed, timers, first and math.max(first - NOW, 0) or -1 }
end)
