-- Call: the page, whose cursor is a key in hex; `workflow`, `low` and `high` to narrow the runs counted.
-- Returns: a page of records.
--@include pages
--@include runs

local STRETCH = 2000

local function summary(key)
  local index, low, high = keys.attribute_key(key, call.workflow), call.low or '-inf', call.high or '+inf'
  local count = read('ZCOUNT', index, low, high)
  if count == 0 then return nil end
  local oldest = read('ZRANGEBYSCORE', index, low, high, 'WITHSCORES', 'LIMIT', 0, 1)
  local newest = read('ZREVRANGEBYSCORE', index, high, low, 'WITHSCORES', 'LIMIT', 0, 1)
  local run = runs.load(newest[1])
  local last = run and run.updated or math.floor(newest[2] / 1000)
  return format({ key = key, count = count, first = math.floor(oldest[2] / 1000), last = last })
end

return transaction(function()
  local command, from, to = 'ZRANGEBYLEX', '-', '+'
  if call.descending then command, from, to = 'ZREVRANGEBYLEX', to, from end
  local found = read(command, keys.attribute_keys, call.cursor and '(' .. call.cursor or from, to, 'LIMIT', 0, STRETCH)
  return pages.fill(#found, function(i) return found[i], summary(found[i]) end, #found == STRETCH)
end)
