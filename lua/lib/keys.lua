-- The one place that names a namespace's keys. docs/storage.md says what each holds.
--@include call

local PREFIX = KEYS[1] .. ':'

local keys = { index = PREFIX .. 'index' }

-- A key by its name within the namespace, such as one that exists only once there.
function keys.single(name) return PREFIX .. name end

-- Keys that exist once per run, hook, token, message or worker.
function keys.of(kind, id) return PREFIX .. kind .. ':' .. id end

function keys.channel() return string.match(KEYS[1], '^{(.*):') .. ':wake' end

-- The keys of one kind by ID, each made once: Lua hashes every text that it makes.
function keys.by_id(kind)
  local start = PREFIX .. kind .. ':'
  return setmetatable({}, { __index = function(made, id)
    made[id] = start .. id
    return made[id]
  end })
end

--@on_demand keys

function keys.name_of(key) return string.sub(key, #PREFIX + 1) end

-- The kind and the ID of what a key belongs to. A run's parts and streams belong to the run.
function keys.owner_of(key)
  local kind, id = string.match(keys.name_of(key), '^(%w+):([^:]*)')
  local is_part = kind and string.find(' log lists sends sends2 kept streams stream chunks ', ' ' .. kind .. ' ', 1, true)
  return is_part and 'run' or kind, id
end

function keys.stream(run_id, name) return PREFIX .. 'stream:' .. run_id .. ':' .. name end
function keys.chunks(run_id, name) return PREFIX .. 'chunks:' .. run_id .. ':' .. name end
function keys.request(kind, id) return PREFIX .. 'request:' .. kind .. ':' .. id end

function keys.dedupe(run_id, queue, key)
  return PREFIX .. (run_id and 'dedupe:run:' .. run_id or 'dedupe:queue:' .. queue) .. ':' .. key
end
