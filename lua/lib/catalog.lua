-- The entries that archived runs and hooks have in lists, at about a twentieth of their size in the index.
--
-- An entry is {a digest of its list's name, its order, its batch, how long its run took if that completed}. All entries
-- make one sorted sequence, cut into blocks.
-- A block is a cell of `blocks`, named by the `bound` that none of its entries exceeds, and holds the
-- step from each entry to the next: {the differences of the order and the batch, the time, the difference of the digest}
-- without the zeros at its end, or a number if only the first is left. The sorted set `catalog` has the bound and the length of each block.
--@include index

local catalog = {}
--@on_demand catalog

local CATALOG, BLOCKS = keys.single('catalog'), keys.single('blocks')
local BLOCK_LENGTH, ROW_LENGTH, BLOCKS_PER_CALL = 128, 10, 50
local LAST_BOUND = string.rep('9', 31)
-- An entry of the index that keeps a list's name for `index.lists`. It lies beyond every real position.
local NAME_ONLY = string.rep('9', 16)

local digests = {}
local function digest_of(list)
  digests[list] = digests[list] or tonumber(string.sub(redis.sha1hex(list), 1, 12), 16)
  return digests[list]
end

local function bound_of(digest, order) return string.format('%015d%016d', digest, order) end
local function has_its_name_kept(list) return string.find(list, '/', 1, true) and not starts_with(list, 'attribute/') end

local function open(member)
  local opened, bound = cache_of(CATALOG), member and string.sub(member, 1, #LAST_BOUND) or LAST_BOUND
  if opened[bound] then return opened[bound] end
  local block, gaps = { bound = bound, member = member }, member and parse(read('HGET', BLOCKS, bound)) or NONE
  block.digest, block.order = tonumber(string.sub(bound, 1, 15)), tonumber(string.sub(bound, 16))
  local digest, order, batch = 0, 0, 0
  for i, gap in ipairs(gaps) do
    local step = type(gap) == 'table' and gap or NONE
    digest, order, batch = digest + (step[4] or 0), order + (step[1] or gap), batch + (step[2] or 0)
    block[i] = { digest, order, batch, step[3] or 0 }
  end
  opened[bound] = block
  return block
end

-- Runs are archived in order, so a list's next entry mostly belongs in the same block as its last.
local function block_for(digest, order)
  local opened = cache_of(CATALOG)
  local last = opened[digest]
  if not (last and order >= last.order and (last.block.digest > digest or last.block.order >= order)) then
    last = { order = order, block = open(read('ZRANGEBYLEX', CATALOG, '[' .. bound_of(digest, order), '+', 'LIMIT', 0, 1)[1]) }
    opened[digest] = last
  end
  return last.block
end

local function neighbour(block, descending)
  local member = descending and read('ZREVRANGEBYLEX', CATALOG, '(' .. block.bound, '-', 'LIMIT', 0, 1)[1]
    or not descending and read('ZRANGEBYLEX', CATALOG, '(' .. block.bound .. '!', '+', 'LIMIT', 0, 1)[1]
  return member and open(member)
end

-- The place of the block's first entry that is not below this one.
local function place_in(block, digest, order)
  local low, high = 1, #block + 1
  while low < high do
    local middle = math.floor((low + high) / 2)
    local entry = block[middle]
    if entry[1] < digest or entry[1] == digest and entry[2] < order then low = middle + 1 else high = middle end
  end
  return low
end

local function span(low, high) return math.max(tonumber(low or 0), 0), math.min(tonumber(high or LAST_POSITION), LAST_POSITION) end

-- As `index.list`. An entry has its `batch` and the milliseconds that its run `took`, and no ID.
function catalog.list(list, range)
  local digest, found, step = digest_of(list), {}, range.descending and -1 or 1
  local low, high = span(range.low, range.high)
  local block = block_for(digest, range.descending and high or low)
  while block do
    local first = range.descending and place_in(block, digest, high + 1) - 1 or place_in(block, digest, low)
    for i = first, range.descending and 1 or #block, step do
      local entry = block[i]
      if entry[1] ~= digest or entry[2] < low or entry[2] > high or #found == range.limit then return found end
      found[#found + 1] = { position = entry[2], order = digits(entry[2]), id = '', batch = entry[3], took = entry[4] }
    end
    block = neighbour(block, range.descending)
  end
  return found
end

function catalog.count(list, from, to)
  local digest, low, high = digest_of(list), span(from, to)
  if low > high then return 0 end
  local count = place_in(block_for(digest, high + 1), digest, high + 1) - place_in(block_for(digest, low), digest, low)
  for _, member in ipairs(read('ZRANGEBYLEX', CATALOG, '[' .. bound_of(digest, low), '(' .. bound_of(digest, high + 1))) do
    count = count + string.sub(member, #LAST_BOUND + 2)
  end
  return count
end

-- About `wanted` entries of a list, in short rows that are spread evenly over its blocks.
function catalog.sample(list, from, to, wanted)
  local digest, low, high = digest_of(list), span(from, to)
  local ends = read('ZRANGEBYLEX', CATALOG, '[' .. bound_of(digest, low), '(' .. bound_of(digest, high + 1))
  local rows, found = math.ceil(wanted / ROW_LENGTH), {}
  if #ends < rows then
    local all = catalog.list(list, { low = low, high = high })
    for i = 1, math.min(wanted, #all) do found[i] = all[math.ceil(i * #all / math.min(wanted, #all))] end
    return found
  end
  for row = 1, rows do
    local last = string.sub(ends[math.ceil(row * #ends / rows)], #LAST_BOUND - 15, #LAST_BOUND)
    local range = { low = low, high = last, descending = true, limit = math.min(ROW_LENGTH, wanted - #found) }
    for _, entry in ipairs(catalog.list(list, range)) do found[#found + 1] = entry end
  end
  return found
end

local function save_part(block, first, last)
  local gaps, before = {}, { 0, 0, 0 }
  for i = first, last do
    local entry = block[i]
    local digest, batch, took = entry[1] - before[1], entry[3] - before[3], entry[4]
    local form = digest ~= 0 and '[%d,%d,%d,%d]' or took ~= 0 and '[%d,%d,%d]' or batch ~= 0 and '[%d,%d]' or '%d'
    gaps[#gaps + 1] = string.format(form, entry[2] - before[2], batch, took, digest)
    before = entry
  end
  local bound = last == #block and block.bound or bound_of(before[1], before[2])
  write('HSET', BLOCKS, bound, '[' .. table.concat(gaps, ',') .. ']')
  write('ZADD', CATALOG, 0, bound .. ' ' .. #gaps)
end

local function save(block)
  if block.member then write('ZREM', CATALOG, block.member) end
  if #block == 0 and block.bound == LAST_BOUND then return save_part(block, 1, 0) end
  if #block == 0 then return write('HDEL', BLOCKS, block.bound) end
  local length = math.ceil(#block / math.ceil(#block / BLOCK_LENGTH))
  for first = 1, #block, length do save_part(block, first, math.min(first + length - 1, #block)) end
end

-- Keeps a list's name in the index for as long as the list has entries here.
function catalog.review_name(list)
  later('name of ' .. list, function()
    change_entry(keys.index, list, NAME_ONLY, nil, catalog.list(list, { limit = 1 })[1] ~= nil)
  end)
end

-- No batch removes the entry.
function catalog.set(list, order, batch, took)
  local digest, position = digest_of(list), tonumber(order)
  local block = block_for(digest, position)
  local place = place_in(block, digest, position)
  if block[place] and block[place][1] == digest and block[place][2] == position then table.remove(block, place) end
  if batch then table.insert(block, place, { digest, position, batch, took or 0 }) end
  if not follow_ups[block] then later(block, function() save(block) end) end
  if has_its_name_kept(list) and not follow_ups['name of ' .. list] then catalog.review_name(list) end
end

-- Goes through some blocks after the bound `cursor`, and returns the next cursor. Both are '' at the ends.
function catalog.remove_where(cursor, is_unwanted)
  local members = read('ZRANGEBYLEX', CATALOG, '(' .. cursor .. '!', '+', 'LIMIT', 0, BLOCKS_PER_CALL)
  for _, member in ipairs(members) do
    local block = open(member)
    for i = #block, 1, -1 do
      if is_unwanted(block[i][3], block[i][2]) then
        table.remove(block, i)
        later(block, function() save(block) end)
      end
    end
  end
  return #members == BLOCKS_PER_CALL and open(members[#members]).bound or ''
end
