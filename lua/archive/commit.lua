-- Takes runs out of Redis, now that the store has them. One that has changed since it was copied stays.
-- Call: the `object`, its `parts`, `bytes`, and when it was `begun`; and `runs`, each {ID, order, version}.
-- Returns: how many it took.
--@include belongings

local function take(copy, number, batch)
  local run = belongings.load(copy[1])
  if not (run and run.order == copy[2] and belongings.due(run)) then return 0 end
  local run_keys, version = belongings.of(run)
  if version ~= copy[3] then return 0 end
  retention.hand_to_archive(run)
  archive.enter(run, number)
  for _, key in ipairs(run_keys) do erase(keys.single(key.name)) end
  if run.expires then batch.expires = math.min(run.expires, batch.expires or run.expires) end
  return 1
end

local function is_repeat()
  for _, copy in ipairs(call.runs) do
    local stub = stubs.load('run', copy[1])
    if stub and batches.load(stub.batch).object == call.object then return true end
  end
end

return transaction(function()
  allow_when_full()
  local state = batches.state()
  if not starts_with(call.object, 'runs/' .. (marks.archive or '') .. '/') then return 0 end
  local number, taken = state.last + 1, 0
  local batch = { object = call.object, parts = call.parts, bytes = call.bytes, holds = #call.runs, runs = 0 }
  for _, copy in ipairs(call.begun >= state.floor and call.runs or NONE) do taken = taken + take(copy, number, batch) end
  if taken == 0 then
    if not is_repeat() then batches.retire(call.object, call.parts) end
    return 0
  end
  batches.change_state(function(changing) changing.last, changing.bytes = number, changing.bytes + batch.bytes end)
  batches.count_runs(number, batch, taken)
  return taken
end)
