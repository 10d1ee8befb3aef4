-- An index holds many named lists in one sorted set, so that one command can change them all.
-- An entry is `<list> <position> <ID>`.
--@include forms
--@include transaction

local index = {}

local function change_entry(key, list, position, id, added)
  -- Any other index is a part of the commit, so its key must be known to have the right type.
  if key ~= keys.index and not (entries[key] or cached[key] or erased[key]) then read('ZLEXCOUNT', key, '-', '-') end
  local members, member = entries[key] or {}, entry_text(list, position, id)
  entries[key], effort = members, effort + 0.25
  if members[member] == not added then members[member] = nil else members[member] = added end
end

function index.add(key, list, position, id) change_entry(key, list, position, id, true) end
function index.remove(key, list, position, id) change_entry(key, list, position, id, false) end

local function sort_by_position(found, descending)
  table.sort(found, function(a, b)
    if descending then a, b = b, a end
    return a.position < b.position or a.position == b.position and a.id < b.id
  end)
end

--@on_demand index

local function bounds(list, low, high)
  return '[' .. list .. ' ' .. (low and digits(low) or ''), '(' .. list .. (high and ' ' .. digits(high) or '') .. '!'
end

local function entry_of(member, list)
  local order = string.sub(member, #list + 2, #list + 17)
  return { position = tonumber(order), order = order, id = string.sub(member, #list + 19) }
end

-- The first `range.limit` entries of a list, or all, with positions from `range.low` to `range.high`.
-- `range.after` is an entry to go on from, and `range.descending` starts at the end.
function index.list(key, list, range)
  local own, found, removed, start = entries[key] or NONE, {}, 0, list .. ' '
  for member, added in pairs(own) do
    local entry = starts_with(member, start) and entry_of(member, list)
    if entry and not added then
      removed = removed + 1
    elseif entry and entry.position >= (range.low or 0) and entry.position <= (range.high or LAST_POSITION) then
      found[#found + 1] = entry
    end
  end
  local has_own = #found > 0

  local command, from, to = 'ZRANGEBYLEX', bounds(list, range.low, range.high)
  if range.descending then command, from, to = 'ZREVRANGEBYLEX', to, from end
  if range.after then from = '(' .. start .. range.after.order .. ' ' .. range.after.id end
  local count = range.limit and range.limit + removed or -1
  for _, member in ipairs(erased[key] and NONE or read(command, key, from, to, 'LIMIT', 0, count)) do
    if own[member] == nil then found[#found + 1] = entry_of(member, list) end
  end
  cache_of(key)
  if has_own then sort_by_position(found, range.descending) end
  for extra = #found, (range.limit or #found) + 1, -1 do found[extra] = nil end
  return found
end

function index.first(key, list) return index.list(key, list, { limit = 1 })[1] end
function index.at(key, list, position) return index.list(key, list, { low = position, high = position })[1] end
function index.count(key, list, low, high) return read('ZLEXCOUNT', key, bounds(list, low, high)) end
function index.count_all(key, prefix) return read('ZLEXCOUNT', key, '[' .. prefix, '(' .. prefix .. '\127') end

-- How many entries of the whole index come before a position in a list, and the entry of that list with such a rank.
function index.rank(key, list, position) return read('ZLEXCOUNT', key, '-', '(' .. list .. ' ' .. digits(position)) end
function index.by_rank(key, list, rank) return entry_of(read('ZRANGE', key, rank, rank)[1], list) end

-- The first `limit` entries of a list as stored, unless a list before it whose name starts with `prefix` has any.
function index.list_if_first(key, prefix, list, limit)
  local found = read('ZRANGEBYLEX', key, '[' .. prefix, '(' .. list .. '!', 'LIMIT', 0, limit)
  if found[1] and not starts_with(found[1], list .. ' ') then return nil end
  for i = 1, #found do found[i] = entry_of(found[i], list) end
  return found
end

-- The lists whose names start with `prefix`, beyond the name `after`, each as its `name` and its first entry.
function index.lists(key, prefix, after, limit, descending)
  local found = {}
  while #found < limit do
    local member
    if descending then
      member = read('ZREVRANGEBYLEX', key, '(' .. (after or prefix .. '\127'), '[' .. prefix, 'LIMIT', 0, 1)[1]
    else
      local from = after and after .. '!' or prefix
      member = read('ZRANGEBYLEX', key, '[' .. from, '(' .. prefix .. '\127', 'LIMIT', 0, 1)[1]
    end
    if not member then break end
    after = string.match(member, '^[^ ]*')
    found[#found + 1] = entry_of(member, after)
    found[#found].name = after
  end
  return found
end
