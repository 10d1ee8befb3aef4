-- What every script is called with.
--   KEYS[1]  the namespace's key prefix, which picks the cluster slot
--   ARGV[1]  the gateway's settings, a record
--   ARGV[2]  a random word, for new IDs
--   ARGV[3]  a list of calls, each a record that its script describes
--   ARGV[4]  and on: the calls' blobs. A call has a number in the place of each, and says how many `blobs` it has.
--
-- A record is JSON, in calls and in Redis alike. It holds no null, and no number of more than 14 digits.
-- Users' text arrives percent-encoded and protobuf messages as base64, and no script decodes either.

local parse, format = cjson.decode, cjson.encode
local settings, CALLS = parse(ARGV[1]), parse(ARGV[3])
local NONE = {}

-- Redis runs a script's definitions anew at each invocation. So the rest of a library, from a line
-- `--@on_demand <table>`, is wrapped in this, and runs only when that table is first asked for something it lacks.
local definers = {}
local UNDEFINED = { __index = function(library, name)
  definers[setmetatable(library, nil)]()
  return library[name]
end }

local function on_demand(library, define) definers[setmetatable(library, UNDEFINED)] = define end

local ids_made = 0
local function new_id()
  ids_made = ids_made + 1
  return string.format('%s%04d', ARGV[2], ids_made)
end
