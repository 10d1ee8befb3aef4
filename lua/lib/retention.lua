-- A finished run's keys expire by themselves. Its entries in shared indexes cannot, so `remains` keeps
-- what the sweep needs to find them once the run itself is gone.
--@include attributes
--@include hooks

local retention = {}

local function period(run)
  local workflow = lanes.workflow(run.lane)
  for _, item in ipairs(items(setting('retentions'))) do
    local name, milliseconds = string.match(item, '^(.*):(%d+)$')
    if name == workflow then return tonumber(milliseconds) end
  end
  return setting('retention')
end

local function stream_keys(run_id)
  local found = {}
  for _, name in ipairs(read('SMEMBERS', keys.of('streams', run_id))) do
    found[#found + 1] = keys.stream(run_id, name)
    found[#found + 1] = keys.chunks(run_id, name)
  end
  return found
end

function retention.expire_streams(run_id, time)
  for _, key in ipairs(stream_keys(run_id)) do expire(key, time) end
  expire(keys.of('streams', run_id), time)
end

local function expire_hook(hook, time)
  hook.expires = time
  cells.save(keys.hook(hook.id), 'view', hook)
  expire(keys.hook(hook.id), time)
  if time then write('ZADD', keys.expiring_hooks, time, hook.id) else write('ZREM', keys.expiring_hooks, hook.id) end
end

function retention.start(run)
  local milliseconds = period(run)
  if milliseconds == 0 then return end
  run.expires = NOW + milliseconds
  runs.save(run)
  retention.expire_streams(run.id, run.expires)
  for _, hook in ipairs(hooks.of_run(run)) do
    expire_hook(hook, math.max(run.expires, not hook.disposed and hook.retained or 0))
  end
  write('HSET', keys.remains, run.id, format(run) .. '\n' .. format(attributes.load(run)))
  write('ZADD', keys.expiring, run.expires, run.id)
  notify('chores')
end

local function forget_remains(run_id)
  write('HDEL', keys.remains, run_id)
  write('ZREM', keys.expiring, run_id)
end

function retention.stop(run)
  if not run.expires then return end
  run.expires = nil
  for _, part in ipairs(RUN_PARTS) do expire(keys.of(part, run.id)) end
  retention.expire_streams(run.id)
  for _, hook in ipairs(hooks.of_run(run)) do expire_hook(hook) end
  forget_remains(run.id)
end

function retention.remove_hook(id)
  local hook = cells.load(keys.hook(id), 'view')
  if hook then hooks.free_token(hook) end
  erase(keys.hook(id))
  write('ZREM', keys.hooks, id)
  write('ZREM', keys.expiring_hooks, id)
end

-- Removes all of a finished run but its hooks.
function retention.remove_run(run, run_attributes)
  local workflow, flow = lanes.workflow(run.lane), flows.load(run)
  if flow then messages.remove(flow) end
  -- Streams that were written ahead of a new run of this ID are not this run's.
  if read('EXISTS', keys.of('run', run.id)) == 1 then
    for _, key in ipairs(stream_keys(run.id)) do erase(key) end
    for _, part in ipairs(RUN_PARTS) do erase(keys.of(part, run.id)) end
  else
    -- Redis frees an expired key when it is looked at. Left alone, it finds them only by sampling.
    for _, part in ipairs(RUN_PARTS) do redis.call('EXISTS', keys.of(part, run.id)) end
  end
  attributes.reindex(run, run_attributes, {})
  write('ZREM', keys.runs(), run.id)
  write('ZREM', keys.runs(workflow), run.id)
  write('ZREM', keys.runs(nil, run.status), run.id)
  write('ZREM', keys.runs(workflow, run.status), run.id)
  forget_remains(run.id)
end

function retention.clear_expired(run_id)
  local remains = read('HGET', keys.remains, run_id)
  if not remains then return end
  local view, run_attributes = string.match(remains, '^([^\n]*)\n(.*)$')
  retention.remove_run(parse(view), parse(run_attributes))
end
