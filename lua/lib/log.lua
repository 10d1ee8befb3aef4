-- A run's log.
--
-- A stored event is `[time, body, notes, payload]`, without the parts that it lacks at the end. The body is an
-- Event message. The notes are a record of what the gateway found out at the commit; for an event that the
-- gateway makes, they have its `type` and `id`. A short payload is in the body. A long one is a cell of the
-- run, and 0 stands in for it, so that reading without payloads never touches one.
--@include runs

local log = {}

local STRETCH = 100

function log.require_room(run)
  if run.count >= settings.max_events then refuse_over(settings.max_events, 'events_per_run') end
end

local timed_run, time_text

local function with_full_time(run, stored)
  if not string.find(stored, '^%[%d%d?%d?%d?%d?%d?%d?%d?%d?,') then return stored end
  local offset, rest = string.match(stored, '^%[(%d+)(.*)')
  return string.format('[%d', creation_time(run) + offset) .. rest
end

function log.stored_form(head, event, notes)
  local body = event.body or ''
  if event.payload then return head .. body .. '",' .. (notes and format(notes) or '{}') .. ',0]' end
  return notes and head .. body .. '",' .. format(notes) .. ']' or head .. body .. '"]'
end

-- `stored` or, if it has a long payload, which is the cell `field` of `key`, a pair of the two.
function log.with_payload(stored, key, field)
  if string.sub(stored, -3) ~= ',0]' then return stored end
  return { stored, cells.text(key, field) }
end

-- `event` has a `body`, and perhaps a long `payload`. Returns its slot. Gateways that wait for the log to grow
-- hear of a `routine` event only when they next look.
function log.append(run, event, notes, routine)
  local slot = run.count + 1
  if event.payload then cells.save(runs.key(run.id), 'payload:' .. slot, text_of(event.payload)) end
  if timed_run ~= run then
    timed_run, time_text = run, event_head(run, NOW)
    notify('log:' .. run.id, true)
  end
  local head = event.time and event_head(run, event.time) or time_text
  lists.push(LOG_KEYS[run.id], run.count, log.stored_form(head, event, notes))
  run.count, run.updated = slot, NOW
  runs.save(run)
  if not routine then notify('log:' .. run.id) end
  return slot
end

-- Appends an event of the gateway's own making. It takes only the payload of `source`, if there is one.
function log.make(run, type, id, notes, source)
  notes = notes or {}
  notes.type, notes.id = type, id
  return log.append(run, source or NONE, notes)
end

-- Returns a function that gives the stored event in a slot. It reads ahead, towards `last`.
function log.reader(run, last, omit_payloads)
  local key, ahead, offset = LOG_KEYS[run.id], NONE, 0
  return function(slot)
    if not ahead[slot - offset] then
      local far = last < slot and math.max(slot - STRETCH + 1, last) or math.min(slot + STRETCH - 1, last)
      ahead, offset = lists.range(key, math.min(slot, far), math.max(slot, far)), math.min(slot, far) - 1
    end
    local stored = with_full_time(run, ahead[slot - offset])
    return omit_payloads and stored or log.with_payload(stored, runs.key(run.id), 'payload:' .. slot)
  end
end

function log.read(run, slot, omit_payload) return log.reader(run, slot, omit_payload)(slot) end

-- An event of the log in the form that `append` takes, and its notes.
function log.take(run, slot)
  local stored = log.read(run, slot)
  local parts = parse(type(stored) == 'table' and stored[1] or stored)
  return { time = parts[1], body = parts[2], payload = parts[4] and stored[2] }, parts[3] or {}
end
