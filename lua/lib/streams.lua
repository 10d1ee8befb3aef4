-- The stream view and its write lock.
--@include leases

local streams = {}

local MAX_STREAMS = 1000
local LIFE_WITHOUT_RUN = 60 * 60 * 1000

function streams.key() return keys.stream(call.run, call.name or '') end
function streams.chunks_key() return keys.chunks(call.run, call.name or '') end
function streams.load() return cells.load(streams.key(), 'view') or { length = 0 } end

-- A session holds the lock while its writer is heard from, and afterwards until someone else wants it.
function streams.require_unlocked(stream)
  if stream.session and stream.session_ends > NOW then refuse('STREAM_LOCKED', call.name) end
  stream.session = nil
end

function streams.require_session(stream)
  if stream.session ~= call.session then refuse('STREAM_LOCKED', call.name) end
  stream.session_ends = NOW + stream.idle_timeout
end

function streams.require_open(stream)
  if stream.closed then refuse('STREAM_CLOSED', call.name) end
end

-- Applies `change` to the call's stream, once for each `call.request`. `change` returns text.
function streams.update(change)
  local run = runs.load(call.run) or (not call.allow_missing_run and runs.require(call.run))
  local answer = call.request and read('HGET', streams.key(), 'request:' .. call.request)
  if answer then return answer end
  if call.lease then leases.require_on(call.run, call.lease) end
  local names = keys.of('streams', call.run)
  if not cells.load(streams.key(), 'view') then
    if read('SCARD', names) >= MAX_STREAMS then refuse_over(MAX_STREAMS, 'streams_per_run') end
    write('SADD', names, call.name or '')
  end

  local stream = streams.load()
  answer = change(stream)
  cells.save(streams.key(), 'view', stream)
  if call.request then write('HSET', streams.key(), 'request:' .. call.request, answer) end
  if not run or run.expires then
    for _, key in ipairs({ streams.key(), streams.chunks_key(), names }) do
      expire(key, run and run.expires or NOW + LIFE_WITHOUT_RUN)
    end
  end
  notify('stream:' .. call.run .. ':' .. (call.name or ''))
  return answer
end
