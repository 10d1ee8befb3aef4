-- A call writes only to its plan. A refusal drops the plan, and otherwise it is staged for the next flush.
-- Cells, lists and indexes show a call its own writes. A plain `read` does not.
--@include answering
--@include clock
--@include flush

local cached, changed, erased, pushes, entries, commands, expiries

-- Counts commands and KiB. Beyond its share, a script leaves the remaining calls unanswered.
local effort = 0

-- Only a call that has met an archived run has anything `lent`. lib/loans.lua fills in `loans`.
local loans, lent = {}, nil

local function begin_plan()
  cached, changed, pushes, entries, lent = {}, {}, {}, {}, nil
  erased, commands, expiries = NONE, NONE, NONE
end

local function read(name, key, ...)
  if lent and loans.place_of(key) then return loans.read(loans.place_of(key), name, key, ...) end
  if staged.keys[key] then flush() end
  local reply = redis.call(name, key, ...)
  effort = effort + 1 + (type(reply) == 'string' and #reply / 1024 or 0)
  return reply
end

-- `relayed` and `archive` say that the namespace has a relay and an archive. One command reads both, once a script.
local marks = setmetatable({}, { __index = function(found, name)
  found.relayed, found.archive = unpack(read('MGET', keys.single('relayed'), keys.single('archive')))
  return found[name]
end })

local function write(...)
  if commands == NONE then commands = {} end
  commands[#commands + 1] = { ... }
end

-- No time means never.
local function expire(key, time)
  if expiries == NONE then expiries = {} end
  expiries[key] = time or false
end

local function erase(key)
  if erased == NONE then erased = {} end
  erased[key], cached[key], changed[key], pushes[key], entries[key] = true, nil, nil, nil, nil
  if expiries[key] ~= nil then expiries[key] = nil end
end

-- A cell is a field of a hash, read once and written once per call. It holds a record, or text.
local cells = {}

local function cache_of(key)
  local fields = cached[key] or {}
  cached[key] = fields
  return fields
end

-- For a key with a name that was just made up, which needs no reading to be safe to write.
function cells.assume_new(key) cache_of(key) end

-- Reads the records of several fields with one command.
function cells.fetch(key, names)
  local fields, texts = cache_of(key), read('HMGET', key, unpack(names))
  for i = 1, #names do fields[names[i]] = texts[i] and parse(texts[i]) end
end

function cells.load(key, field)
  local fields = cached[key] or cache_of(key)
  local record = fields[field]
  if record == nil then
    local text = not erased[key] and read('HGET', key, field)
    record = text and parse(text)
    fields[field] = record
  end
  return record or nil
end

function cells.text(key, field)
  local own = changed[key] and changed[key][field]
  return own or (not erased[key] and read('HGET', key, field))
end

-- `false` deletes the field.
function cells.save(key, field, value)
  local fields = changed[key]
  if not fields then
    if not (cached[key] or erased[key]) then read('HGET', key, field) end
    cache_of(key)
    fields = {}
    changed[key] = fields
  end
  fields[field], cached[key][field] = value, value
end

-- A list's length is kept in a record. Places count from 1.
local lists = {}

function lists.push(key, length, item)
  local own = pushes[key]
  if own then own[#own + 1] = item else pushes[key] = { item, key = key, before = length } end
end

function lists.range(key, first, last)
  local own = pushes[key]
  local stored_last = own and math.min(last, own.before) or last
  local items = first <= stored_last and read('LRANGE', key, first - 1, stored_last - 1) or {}
  for place = math.max(first, stored_last + 1), last do items[#items + 1] = own[place - own.before] end
  effort = effort + #items
  return items
end

local function stage_cells(key, fields)
  local deleted
  for field, value in pairs(fields) do
    if value then
      extend(staged.commit, 'HSET', key, field, type(value) == 'table' and format(value) or value)
    else
      deleted = deleted or {}
      deleted[#deleted + 1] = field
    end
    effort = effort + 1
  end
  for _, field in ipairs(deleted or NONE) do extend(staged.commit, 'HDEL', key, field) end
end

local function stage_entries(key, members)
  if key ~= keys.index then
    local removals = {}
    sort_entries(key, members, staged.commit, removals)
    for _, command in ipairs(removals) do table.insert(staged.commit, command) end
  elseif next(staged.entries) then
    for member, added in pairs(members) do staged.entries[member] = added end
  else
    staged.entries = members
  end
end

local function stage_items(key, list)
  if not erased[key] then return table.insert(staged.pushes, list) end
  for _, item in ipairs(list) do extend(staged.commit, 'RPUSH', key, item) end
end

-- If its writes fail, `answer` becomes that failure.
local function stage_plan(answer)
  if not (next(changed) or next(entries) or next(erased) or next(commands) or next(expiries)) then return end
  local commit, touched = staged.commit, staged.keys
  local unlink
  for key in pairs(erased) do
    if not unlink or #unlink == MOST_ARGUMENTS then
      unlink = { 'UNLINK' }
      commit[#commit + 1] = unlink
    end
    unlink[#unlink + 1], touched[key] = key, true
  end
  for key, list in pairs(pushes) do
    stage_items(key, list)
    touched[key] = true
  end
  for key, members in pairs(entries) do
    stage_entries(key, members)
    touched[key] = true
  end
  for key, fields in pairs(changed) do
    stage_cells(key, fields)
    touched[key] = true
  end
  for _, command in ipairs(commands) do
    local stage = command[1] == 'HINCRBY' and staged.tidy or commit
    stage[#stage + 1], touched[command[2]] = command, true
  end
  for key, time in pairs(expiries) do
    staged.tidy[#staged.tidy + 1] = time and { 'PEXPIREAT', key, time - SKIPPED } or { 'PERSIST', key }
    touched[key] = true
  end
  staged.answers[#staged.answers + 1] = answer
end
