-- Redis does not roll back, so writes wait in a plan until nothing can be refused any more.
-- A script's body runs inside `transaction`, once for each call. It may `refuse` until it calls `commit`,
-- or returns.
--@include call
--@include clock

local plan, planned, cached, erased, changed, follow_ups, follow_up_names, expiries, committed
local topics = {}

-- Counts commands and KiB read. Beyond its share, a script leaves the remaining calls unanswered.
local effort, SHARE_OF_EFFORT = 0, 2000

local VARIADIC = { RPUSH = true, ZADD = true, ZREM = true, HSET = true, SADD = true }

-- Plans a command with up to two arguments after its key. Like commands on one key become one.
local function write(name, key, first, second)
  local command = planned[key]
  if command and command[1] == name and VARIADIC[name] and #command < 1000 then
    command[#command + 1] = first
    command[#command + 1] = second
  else
    planned[key] = { name, key, first, second }
    plan[#plan + 1] = planned[key]
  end
end

-- A full Redis refuses only a script's first write, and never a DEL. This one finds no key, so it reaches neither
-- the disk nor a replica. It opens the way for the script's later calls too.
local way_to_open

-- For calls that help to empty Redis, and add no more than a little to what is stored already.
local function allow_when_full() way_to_open = true end

local function flush()
  if way_to_open and #plan > 0 then
    redis.call('DEL', KEYS[1])
    way_to_open = false
  end
  for i = 1, #plan do redis.call(unpack(plan[i])) end
  plan, planned, effort = {}, {}, effort + #plan
end

-- After the commit a read sees the planned writes. Before it, only cells do.
local function read(name, key, ...)
  if committed and planned[key] then flush() end
  local reply = redis.call(name, key, ...)
  effort = effort + 1 + (type(reply) == 'string' and #reply / 1024 or 0)
  return reply
end

-- A cell is a record in a field of a hash, read once and written once per script.
local cells = {}

function cells.load(key, field)
  local fields = cached[key] or {}
  cached[key] = fields
  if fields[field] == nil then
    local text = not erased[key] and redis.call('HGET', key, field)
    fields[field], effort = text and parse(text), effort + 1
  end
  return fields[field] or nil
end

function cells.save(key, field, record)
  cached[key], changed[key] = cached[key] or {}, changed[key] or {}
  cached[key][field], changed[key][field] = record, record
end

local function erase(key)
  cached[key], changed[key], expiries[key], erased[key] = nil, nil, nil, true
  write('UNLINK', key)
end

-- Applied last, when the key is sure to exist. No time means never.
local function expire(key, time) expiries[key] = time or false end

-- Tells waiters in every gateway to look again.
local function notify(topic) topics[topic] = true end

-- Work that needs the writes in place, and cannot be refused. It runs once per name.
local function after_commit(name, work)
  if follow_up_names[name] then return end
  follow_up_names[name] = true
  follow_ups[#follow_ups + 1] = { name, work }
end

local function commit()
  committed = true
  local next_up = 1
  while follow_ups[next_up] do
    local name, work = unpack(follow_ups[next_up])
    follow_up_names[name], next_up = nil, next_up + 1
    work()
  end
  follow_ups = {}
end

-- `reason` is a Reason of errors.proto, `subject` the ID that the message should name.
local function refuse(reason, subject, detail)
  assert(not committed, 'refused after the commit')
  detail = detail or {}
  detail.reason, detail.subject = reason, subject
  error(detail, 0)
end

local function refuse_over(limit, field)
  refuse('LIMIT_EXCEEDED', nil, { field = field, limit = limit })
end

-- Runs `work`, and returns a refusal as text instead of raising it.
local function attempt(work, ...)
  local ok, first, second = pcall(work, ...)
  if ok then return nil, first, second end
  if type(first) ~= 'table' or not first.reason then error(first, 0) end
  return format(first)
end

local function answer_call(body)
  plan, planned, cached, erased, changed = {}, {}, {}, {}, {}
  follow_ups, follow_up_names, expiries, committed, way_to_open = {}, {}, {}, false, false
  local refusal, answer = attempt(body)
  if refusal then return { 'refused', refusal } end
  commit()
  for key, fields in pairs(changed) do
    for field, record in pairs(fields) do write('HSET', key, field, format(record)) end
  end
  flush()
  for key, time in pairs(expiries) do
    if time then redis.call('PEXPIREAT', key, time - SKIPPED) else redis.call('PERSIST', key) end
  end
  return { 'ok', answer or '' }
end

local function announce()
  if not next(topics) then return nil end
  local words = { KEYS[1] }
  for topic in pairs(topics) do words[#words + 1] = topic end
  local news = table.concat(words, ' ')
  topics = {}
  -- The calls are committed, so an ACL that withholds the channel must not fail them. Waiters poll then.
  redis.pcall('PUBLISH', keys.channel, news)
  return news
end

-- Returns {'ok', answer}, {'refused', record} or {'failed', Redis's error} for each call that it took.
-- If the settings end in `echo#1`, the call's notification follows as a third item.
local function transaction(body)
  local answers, echo = {}, string.sub(ARGV[1], -6) == 'echo#1'
  while effort < SHARE_OF_EFFORT and next_call() do
    local ok, answer = pcall(answer_call, body)
    answers[#answers + 1] = ok and answer or { 'failed', type(answer) == 'table' and answer.err or answer }
    if echo then answers[#answers][3] = announce() end
  end
  announce()
  return answers
end
