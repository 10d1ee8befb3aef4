-- What a script tells the gateways.
--@include clock

local topics, lane_delays, is_for_all = {}, {}, false

-- Tells waiters to look again. A `minor` topic is not worth a message to the other gateways by itself.
local function notify(topic, minor)
  topics[topic], is_for_all = true, is_for_all or not minor
end

-- Tells the gateways that a lane has work at `time`.
local function notify_lane(lane, time)
  local delay = math.max(time - NOW, 0)
  lane_delays[lane], is_for_all = math.min(delay, lane_delays[lane] or delay), true
end

-- Gives the gateway something to count if the call commits, which costs no command. See telemetry/outcomes.py.
local tallies
local function tally(kind, workflow, milliseconds)
  tallies = tallies or {}
  tallies[#tallies + 1] = { kind, workflow, milliseconds }
end

-- A notification is words: the gateway that it comes from, the namespace's key prefix, and topics.
local function announce()
  local words = { settings.gateway, KEYS[1] }
  for topic in pairs(topics) do words[#words + 1] = topic end
  for lane, delay in pairs(lane_delays) do words[#words + 1] = string.format('lane:%d:%s', delay, lane) end
  if #words == 2 then return '' end
  local news = table.concat(words, ' ')
  -- The calls are committed, so an ACL that withholds the channel must not fail them. Waiters poll then.
  if is_for_all then redis.pcall('PUBLISH', keys.channel(), news) end
  return news
end
