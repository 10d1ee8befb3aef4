-- A page is `{cursor, has more (1 or 0), items}`. It stops at `call.limit` items, or at PAGE_BYTES
-- as stored, but holds at least one.
--@include transaction

local pages = {}

-- Text does not shrink when decoded, as base64 does, and the gateway adds a run ID to each item. Even so, a page
-- stays under the 4 MiB that a stock gRPC client reads.
local PAGE_BYTES = 3 * 1024 * 1024
local PAGE_ITEMS = 1000

function pages.size(item)
  if type(item) == 'string' then return #item end
  local bytes = 0
  for _, part in ipairs(item) do bytes = bytes + pages.size(part) end
  return bytes
end

-- `entry(i)` gives the cursor of the i-th of `count` entries, and its item unless it is to be passed over.
function pages.fill(count, entry, more_beyond)
  local page, bytes, cursor = {}, 0, call.cursor or ''
  for i = 1, count do
    local position, item = entry(i)
    if item then
      bytes = bytes + pages.size(item)
      if #page == (call.limit or PAGE_ITEMS) or (#page > 0 and bytes > PAGE_BYTES) then return { cursor, 1, page } end
      page[#page + 1] = item
    end
    cursor = position
  end
  return { cursor, more_beyond and 1 or 0, page }
end

-- A page over sorted sets merged by score, within `call.low` and `call.high` and beyond `call.cursor`.
-- It looks at `stretch` entries at most; by default, enough for one page.
function pages.walk(indexes, item_of, stretch)
  stretch = stretch or call.limit + 1
  local command, from, to, sign = 'ZRANGEBYSCORE', call.low or '-inf', call.high or '+inf', 1
  local bound = tonumber(call.low)
  if call.descending then command, from, to, sign, bound = 'ZREVRANGEBYSCORE', to, from, -1, tonumber(call.high) end
  if call.cursor and not (bound and sign * call.cursor < sign * bound) then from = '(' .. call.cursor end

  local entries = {}
  for _, index in ipairs(indexes) do
    local found = read(command, index, from, to, 'WITHSCORES', 'LIMIT', 0, stretch)
    for i = 1, #found, 2 do entries[#entries + 1] = { found[i], tonumber(found[i + 1]) } end
  end
  if #indexes > 1 then table.sort(entries, function(a, b) return sign * a[2] < sign * b[2] end) end
  return pages.fill(math.min(#entries, stretch), function(i)
    return string.format('%.0f', entries[i][2]), item_of(entries[i][1])
  end, #entries >= stretch)
end
