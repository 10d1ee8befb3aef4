-- The keys of a finished run as the archive takes them, and when it may.
--@include retention

local belongings = {}

local LOG_STRETCH, PART_BYTES = 100, 512 * 1024
-- The call that had a run put back must get its turn before the run leaves again.
local SHORTEST_STAY = 10000

local function has_open_child(run)
  for _, entry in ipairs(run.children and index.list(keys.index, families.list(run.order), NONE) or NONE) do
    if runs.open(entry.id, entry.order) then return true end
  end
end

-- When the run may be archived, unless live work may yet need it: its holder, a child, or a hook's token.
function belongings.due(run)
  if not run.finished or run.flow or run.ticket or run.tickets or has_expired(run) or has_open_child(run) then return nil end
  local due = math.max(run.finished, run.updated) + settings.archive_after
  if run.restored then due = math.max(due, run.restored + math.max(settings.archive_after, SHORTEST_STAY)) end
  for _, hook in ipairs(hooks.of_run(run)) do due = math.max(due, not hook.disposed and hook.retained or 0) end
  return due
end

belongings.LENGTH = { hash = 'HLEN', set = 'ZCARD', list = 'LLEN' }

local record_texts = {}

-- As `runs.stored`, for a run that `belongings.of` is to look at.
function belongings.load(id)
  record_texts[id] = read('HGET', runs.key(id), 'run')
  local fields = cache_of(runs.key(id))
  fields.run = fields.run or record_texts[id] and parse(record_texts[id])
  return fields.run
end

-- The run's keys, each as its `name`, `kind` and `length`, and a text that any write to one of them changes.
function belongings.of(run)
  local found, version = {}, { record_texts[run.id] }
  local function add(key, kind, length, stretch)
    length = length or read(belongings.LENGTH[kind], key)
    version[#version + 1] = length
    if length > 0 then found[#found + 1] = { name = keys.name_of(key), kind = kind, length = length, stretch = stretch } end
  end
  local function add_view(key)
    add(key, 'hash')
    version[#version + 1] = read('HGET', key, 'view')
    return parse(version[#version])
  end

  add(runs.key(run.id), 'hash')
  add(LOG_KEYS[run.id], 'list', run.count, LOG_STRETCH)
  for _, part in ipairs({ 'lists', 'kept', 'sends', 'sends2' }) do
    if runs.has(run, part) then add(keys.of(part, run.id), part == 'lists' and 'set' or 'hash') end
  end
  for _, hook in ipairs(hooks.of_run(run)) do add_view(keys.of('hook', hook.id)) end
  if run.streams then add(keys.of('streams', run.id), 'set') end
  for _, entry in ipairs(run.streams and index.list(keys.of('streams', run.id), 'names', NONE) or NONE) do
    local stream = add_view(keys.stream(run.id, entry.id))
    add(keys.chunks(run.id, entry.id), 'list', stream.length, math.ceil(PART_BYTES / stream.largest))
  end
  return found, redis.sha1hex(table.concat(version, ' '))
end

-- The values of fields from the index `first` on. Only the records of runs and steps are sure to be short.
local function stretch_of_hash(name, fields, first)
  local last = first + 1
  local function is_short(field) return field and (field == 'run' or starts_with(field, 'step:')) end
  while last - first < LOG_STRETCH and is_short(fields[last]) and is_short(fields[last + 1]) do last = last + 1 end
  local values = {}
  for i, value in ipairs(read('HMGET', name, unpack(fields, first + 1, last))) do
    if not value then break end
    values[i] = value
  end
  return values
end

-- Items of a key from the index `start` on, until they fill `room` bytes, and the room that is left. A hash's items
-- are the values of `fields`.
function belongings.copy(key, start, fields, room)
  local items, name, last = {}, keys.single(key.name), fields and #fields or key.length
  while start + #items < last and room > 0 do
    local first, stretch = start + #items
    if fields then
      stretch = stretch_of_hash(name, fields, first)
    else
      local far = math.min(first + (key.stretch or LOG_STRETCH), last) - 1
      stretch = read(key.kind == 'list' and 'LRANGE' or 'ZRANGE', name, first, far)
    end
    if #stretch == 0 then break end
    for _, item in ipairs(stretch) do items[#items + 1], room = item, room - #item end
  end
  return items, room
end
