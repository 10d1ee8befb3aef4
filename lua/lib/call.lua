-- What every script is called with.
--   KEYS[1]  the namespace's key prefix, which picks the cluster slot
--   ARGV[1]  the gateway's settings, a record
--   ARGV[2]  a random word, for new IDs
--   ARGV[3]  and on: one or more calls. Each is the number of its parts, a record of its options, and the
--            arguments that its script describes.
--
-- A record is words of the form `name=text` or `name#number`. Users' text arrives percent-encoded and
-- payloads as base64, and both stay that way: no script ever decodes either.

local function parse(text)
  -- This reserves room for 16 fields. An empty table would be rebuilt five times on the way there.
  local record = { _ = nil, _ = nil, _ = nil, _ = nil, _ = nil, _ = nil, _ = nil, _ = nil, _ = nil }
  for name, kind, value in string.gmatch(text, '([^=# ]+)([=#])([^ ]*)') do
    record[name] = kind == '#' and tonumber(value) or value
  end
  return record
end

-- For text that a script asks for again and again, since Lua is slow to make any.
local function remembering(make)
  local made = {}
  return function(argument)
    local text = made[argument] or make(argument)
    made[argument] = text
    return text
  end
end

local numeral = remembering(tostring)

local words = {}
local function format(record)
  local count = 0
  for name, value in pairs(record) do
    if value then
      count = count + 1
      words[count] = type(value) == 'number' and name .. '#' .. numeral(value) or name .. '=' .. value
    end
  end
  return table.concat(words, ' ', 1, count)
end

-- The items of a comma-separated value, which may be missing.
local function items(text)
  local list = {}
  for item in string.gmatch(text or '', '[^,]+') do list[#list + 1] = item end
  return list
end

local call, last_argument
local end_of_call = 2

local function next_call()
  if not ARGV[end_of_call + 1] then return false end
  last_argument = end_of_call + 2
  call, end_of_call = parse(ARGV[last_argument]), end_of_call + 1 + ARGV[end_of_call + 1]
  return true
end

local function argument()
  last_argument = last_argument + 1
  return ARGV[last_argument]
end

local settings
local function setting(name)
  settings = settings or parse(ARGV[1])
  return settings[name]
end

local ids_made = 0
local function new_id()
  ids_made = ids_made + 1
  return string.format('%s%03d', ARGV[2], ids_made)
end
