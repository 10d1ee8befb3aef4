-- Waits, and the timers of automatic ones. `run.timer` is the earliest. No sweeper fires them: the
-- run's flow is due then, and whichever script next touches the run completes what is due.
--@include flows

local waits = {}

local TIMERS_PER_CALL = 1000

function waits.load(run, id) return cells.load(keys.of('waits', run.id), id) end

local function reset_timer(run)
  after_commit('timer ' .. run.id, function()
    run.timer = tonumber(read('ZRANGE', keys.of('timers', run.id), 0, 0, 'WITHSCORES')[2])
    runs.save(run)
    if run.timer and not run.finished then flows.wake_at(run, run.timer) end
  end)
end

function waits.create(run, event)
  local due = due_time(event)
  local wait = waits.load(run, event.id) or { id = event.id }
  wait.slot = log.append(run, event, { due = due })
  cells.save(keys.of('waits', run.id), wait.id, wait)
  write('ZADD', keys.of('waitorder', run.id), wait.slot, wait.id)
  if not wait.closing then
    wait.timed = event.automatic and due and 1
    if wait.timed then
      write('ZADD', keys.of('timers', run.id), due, wait.id)
      reset_timer(run)
    end
    if not event.awaits then write('ZADD', keys.of('sleeps', run.id), wait.slot, wait.id) end
  end
  return wait.slot
end

function waits.complete(run, event)
  local wait = waits.load(run, event.id) or { id = event.id }
  wait.closing, wait.finished = log.append(run, event), NOW
  cells.save(keys.of('waits', run.id), wait.id, wait)
  write('ZREM', keys.of('sleeps', run.id), wait.id)
  if wait.timed then
    write('ZREM', keys.of('timers', run.id), wait.id)
    reset_timer(run)
  end
  return wait.closing
end

-- Runs before anything else is appended, so that an event that comes too late is logged after the timer.
function waits.fire_timers(run)
  if run.finished or not run.timer or run.timer > NOW then return end
  count_lateness(NOW - run.timer)
  local due = read('ZRANGEBYSCORE', keys.of('timers', run.id), '-inf', NOW, 'LIMIT', 0, TIMERS_PER_CALL)
  for _, id in ipairs(due) do waits.complete(run, { type = 'wait_completed', id = id }) end
  flows.wake(run, run.count)
end

function waits.view(run, wait)
  return { format(wait), log.read(run.id, wait.slot, true) }
end
