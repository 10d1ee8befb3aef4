-- The one place that names a namespace's keys. docs/storage.md says what each holds.
--@include call

local PREFIX = KEYS[1] .. ':'

local keys = {
  channel = string.match(KEYS[1], '^{(.*):') .. ':wake',
  clock = PREFIX .. 'clock',
  stats = PREFIX .. 'stats',
  hooks = PREFIX .. 'hooks',
  attribute_keys = PREFIX .. 'attrkeys',
  lanes = PREFIX .. 'lanes',
  workers = PREFIX .. 'workers',
  dead_queues = PREFIX .. 'deadqueues',
  cancelling = PREFIX .. 'cancelling',
  expiring = PREFIX .. 'expiring',
  expiring_hooks = PREFIX .. 'expiring:hooks',
  remains = PREFIX .. 'remains',
  relayed = PREFIX .. 'relayed',
  outbox = PREFIX .. 'outbox',
  spent_timers = PREFIX .. 'outbox:timers',
}

-- Each of these is one key per run, and expires with it.
local RUN_PARTS = {
  'run', 'events', 'payloads', 'last', 'corr', 'steps', 'steporder', 'waits', 'waitorder', 'timers',
  'sleeps', 'runhooks', 'children', 'streams',
}

function keys.of(part, run_id) return PREFIX .. part .. ':' .. run_id end
function keys.hook(id) return PREFIX .. 'hook:' .. id end
function keys.token(token) return PREFIX .. 'token:' .. token end
function keys.stream(run_id, name) return PREFIX .. 'stream:' .. run_id .. ':' .. name end
function keys.chunks(run_id, name) return PREFIX .. 'chunks:' .. run_id .. ':' .. name end
function keys.message(id) return PREFIX .. 'queue:' .. id end
keys.due = remembering(function(lane) return PREFIX .. 'due:' .. lane end)
keys.leased = remembering(function(lane) return PREFIX .. 'leased:' .. lane end)
function keys.worker(id) return PREFIX .. 'worker:' .. id end
function keys.dead(queue) return PREFIX .. 'dead:' .. queue end
function keys.request(kind, id) return PREFIX .. 'request:' .. kind .. ':' .. id end
function keys.attribute(key, value) return PREFIX .. 'attr:' .. key .. ':' .. value end

function keys.attribute_key(key, workflow)
  return PREFIX .. 'attrkey:' .. key .. (workflow and ':' .. workflow or '')
end

function keys.dedupe(run_id, queue, key)
  return PREFIX .. (run_id and 'dedupe:run:' .. run_id or 'dedupe:queue:' .. queue) .. ':' .. key
end

-- Runs by creation, narrowed to a workflow, a status, both or neither.
function keys.runs(workflow, status)
  if workflow and status then return PREFIX .. 'runs:wfstatus:' .. status .. ':' .. workflow end
  if workflow then return PREFIX .. 'runs:wf:' .. workflow end
  return PREFIX .. (status and 'runs:status:' .. status or 'runs')
end
