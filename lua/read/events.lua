-- Call: `run`, the page, `omit_payloads`, and `by_id` to keep only the events of `id`.
-- Returns: a page of `slot|event`.
--@include pages
--@include runs

local function slots_in_log(run)
  local cursor, slots = tonumber(call.cursor), {}
  local first, last, step = (cursor or 0) + 1, run.count, 1
  if call.descending then first, last, step = math.min((cursor or math.huge) - 1, run.count), 1, -1 end
  for slot = first, last, step do
    slots[#slots + 1] = slot
    if #slots > call.limit then break end
  end
  return slots
end

local function slots_of_id(run)
  local id = call.id or ''
  local command, from, to = 'ZRANGEBYLEX', '(' .. id .. ' ', '(' .. id .. '!'
  if call.descending then command, from, to = 'ZREVRANGEBYLEX', to, from end
  if call.cursor then from = string.format('(%s %09d', id, math.min(call.cursor, run.count + 1)) end
  local slots = read(command, keys.of('corr', run.id), from, to, 'LIMIT', 0, call.limit + 1)
  for i, member in ipairs(slots) do slots[i] = tonumber(string.sub(member, -9)) end
  return slots
end

return transaction(function()
  local run = runs.require(call.run)
  local slots = call.by_id and slots_of_id(run) or slots_in_log(run)
  return pages.fill(#slots, function(i)
    return tostring(slots[i]), slots[i] .. '|' .. log.read(run.id, slots[i], call.omit_payloads)
  end)
end)
