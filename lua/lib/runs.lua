-- The run view, and the log under it.
--
-- A stored event is `time|type|correlation ID|notes|body|payload`. The notes are a record of what the
-- gateway found out at the commit. A long payload lives in a hash of its own, and `@` stands in for it,
-- so that reading without payloads never touches one.
--@include transaction

local runs, log = {}, {}

local INLINE_PAYLOAD = 1024

function runs.load(id)
  local run = cells.load(keys.of('run', id), 'view')
  if run and not (run.expires and run.expires <= NOW) then return run end
end

function runs.require(id)
  return runs.load(id) or refuse('RUN_NOT_FOUND', id)
end

-- An ID can be used again after its run has gone, so references also hold the run's `order`.
function runs.find(id, order)
  local run = runs.load(id)
  if run and run.order == order then return run end
end

function runs.require_unfinished(run)
  if run.finished then refuse('RUN_FINISHED', run.id, { status = run.status }) end
end

-- Also gives the run's expiry to any key that a late write has just made.
function runs.save(run)
  cells.save(keys.of('run', run.id), 'view', run)
  if run.expires then
    for _, part in ipairs(RUN_PARTS) do expire(keys.of(part, run.id), run.expires) end
  end
end

function log.require_room(run)
  if run.count >= setting('max_events') then refuse_over(setting('max_events'), 'events_per_run') end
end

-- `event` has a `type`, and perhaps an `id`, a `body` and a `payload`. Returns its slot.
function log.append(run, event, notes)
  local slot, payload = run.count + 1, event.payload or ''
  if #payload > INLINE_PAYLOAD then
    write('HSET', keys.of('payloads', run.id), slot, payload)
    payload = '@'
  end
  local stored = numeral(NOW) .. '|' .. event.type .. '|' .. (event.id or '') .. '|' .. (notes and format(notes) or '')
    .. '|' .. (event.body or '') .. '|' .. payload
  write('RPUSH', keys.of('events', run.id), stored)
  if event.id then write('ZADD', keys.of('corr', run.id), '0', string.format('%s %09d', event.id, slot)) end
  run.count, run.updated = slot, NOW
  runs.save(run)
  notify('log:' .. run.id)
  return slot
end

function log.without_payload(stored)
  return (string.match(stored, '^[^|]*|[^|]*|[^|]*|[^|]*|[^|]*|'))
end

function log.read(run_id, slot, omit_payload)
  local stored = read('LINDEX', keys.of('events', run_id), slot - 1)
  if omit_payload then return log.without_payload(stored) end
  if string.sub(stored, -1) ~= '@' then return stored end
  return string.sub(stored, 1, -2) .. read('HGET', keys.of('payloads', run_id), slot)
end
