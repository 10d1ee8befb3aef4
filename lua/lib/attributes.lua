-- A run's attributes, and the indexes that find runs by them. Keys are in hex, which sorts as they do.
--@include lanes
--@include runs

local attributes = {}

local MAX_ATTRIBUTES = 64

function attributes.load(run)
  return run.attributes and cells.load(keys.of('run', run.id), 'attributes') or {}
end

-- Applies `key:value,key,...` to a copy of `old`. A key without a value is deleted.
function attributes.changed(old, changes)
  local new, count = {}, 0
  for key, value in pairs(old) do new[key] = value end
  for _, change in ipairs(items(changes)) do
    local key, value = string.match(change, '^(%x+):(.*)$')
    new[key or change] = value
  end
  for _ in pairs(new) do count = count + 1 end
  if count > MAX_ATTRIBUTES then refuse_over(MAX_ATTRIBUTES, 'attributes') end
  return new
end

function attributes.reindex(run, old, new)
  local workflow = lanes.workflow(run.lane)
  for key, value in pairs(old) do
    if new[key] ~= value then write('ZREM', keys.attribute(key, value), run.id) end
    if not new[key] then
      write('ZREM', keys.attribute_key(key), run.id)
      write('ZREM', keys.attribute_key(key, workflow), run.id)
      after_commit('attribute ' .. key, function()
        if read('EXISTS', keys.attribute_key(key)) == 0 then write('ZREM', keys.attribute_keys, key) end
      end)
    end
  end
  for key, value in pairs(new) do
    if old[key] ~= value then write('ZADD', keys.attribute(key, value), run.order, run.id) end
    if not old[key] then
      write('ZADD', keys.attribute_key(key), run.order, run.id)
      write('ZADD', keys.attribute_key(key, workflow), run.order, run.id)
      write('ZADD', keys.attribute_keys, '0', key)
    end
  end
end

function attributes.save(run, new)
  attributes.reindex(run, attributes.load(run), new)
  run.attributes = 1
  cells.save(keys.of('run', run.id), 'attributes', new)
end
