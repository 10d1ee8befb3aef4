-- Answers a script's calls, each as a commit of its own, and tells the gateways what has changed.
--@include loans
--@include news

local SHARE_OF_EFFORT = 2000

local follow_ups = NONE

-- Tells the gateways that the sweep has work at `time`.
local function notify_chores(time) notify(string.format('chores:%.0f', math.max(time - NOW, 0))) end

-- Puts work off to the end of the call, or to `follow_up`, so that it runs once for each name.
local function later(name, work)
  if follow_ups == NONE then follow_ups = {} end
  follow_ups[name] = work
end

local function follow_up()
  while follow_ups ~= NONE do
    local due = follow_ups
    follow_ups = NONE
    for _, work in pairs(due) do work() end
  end
end

local function whole_call(body)
  local answer = body()
  follow_up()
  return answer
end

local function answer_call(body)
  begin_plan()
  follow_ups, tallies = NONE, nil
  local ok, result = pcall(whole_call, body)
  local wants = lent and loans.wants(ok)
  if wants then return { 'wants', wants } end
  if not ok then return is_refusal(result) and { 'refused', format(result) } or { 'failed', error_text(result) } end
  local answer = { 'ok', result or '', tallies }
  stage_plan(answer)
  return answer
end

-- Returns the notification, and then for each call that it reached
-- {'ok', answer, tallies if any}, {'refused', record}, {'failed', Redis's error} or {'wants', see lib/loans.lua}.
local function transaction(body)
  local reply = { '' }
  for i = 1, #CALLS do
    if effort >= SHARE_OF_EFFORT then break end
    turn_to(CALLS[i])
    reply[i + 1] = answer_call(body)
  end
  flush()
  reply[1] = announce()
  return reply
end
