-- Creates runs, or finds those that the same call made before.
-- Call: `runs`, each {ID, digest, body, payload if it is long}, and what else lifecycle.create wants of them.
--   `wake` queues a run, or with a `taker` leases it to that worker at once. `omit_new` leaves out a new run's view.
--   For a single run: `messages`; `cause`, a lease to acknowledge; and `same_as`, the order of a run whose input the
--   gateway has found to be equal by value.
-- Returns: {the time, an outcome for each run}. That is {0, its view, and if it was leased the lease's secret and the
--   run's order}, {1, its view} for a replay, or {2, its status} if another run has the ID.
--@include plain_starts

local shortcut = plain_reply(start_plainly)
if shortcut then return shortcut end

--@include enqueue
--@include leases
--@include lifecycle
--@include run_view
--@include seats

local function create()
  local run = lifecycle.create(call)
  if call.taker then
    seats.offer(flows.new(run), lanes.workflow(run.lane))
  elseif call.wake then
    flows.wake(run)
  end
  if call.messages then enqueue() end
  return run
end

local function outcome()
  local earlier = lifecycle.look_up(call.id)
  if earlier and earlier.digest ~= call.digest and earlier.order ~= call.same_as then return { 2, earlier.status } end
  local run = earlier or create()
  leases.settle_cause(call.cause, earlier)
  local view = (earlier or not call.omit_new) and run_view(run, call.omit_input) or ''
  local secret = call.taker and not earlier and run.flow.lease
  return secret and { 0, view, secret, run.order } or { earlier and 1 or 0, view }
end

return transaction(function()
  local outcomes = {}
  for i, run in ipairs(call.runs) do
    call.id, call.digest, call.body, call.payload = unpack(run)
    outcomes[i] = outcome()
  end
  return { NOW, outcomes }
end)
