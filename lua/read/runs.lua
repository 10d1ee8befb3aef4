-- Call: the page, `workflow`, `statuses`, `attributes` that must match, `omit_payloads`.
-- Returns: a page of run views.
--@include pages
--@include run_view

local FILTERED_STRETCH = 2000

local function size(indexes)
  local total = 0
  for _, index in ipairs(indexes) do total = total + read('ZCOUNT', index, call.low or '-inf', call.high or '+inf') end
  return total
end

local function narrowest(indexes, wanted)
  for key, value in pairs(wanted) do
    local by_attribute = { keys.attribute(key, value) }
    if size(by_attribute) < size(indexes) then indexes = by_attribute end
  end
  return indexes
end

return transaction(function()
  local indexes, statuses, wanted = { keys.runs(call.workflow) }, {}, attributes.changed({}, call.attributes)
  for i, status in ipairs(items(call.statuses)) do
    indexes[i], statuses[status] = keys.runs(call.workflow, status), true
  end

  local function matches(run)
    for key, value in pairs(wanted) do
      if attributes.load(run)[key] ~= value then return false end
    end
    return (not call.statuses or statuses[run.status]) and (not call.workflow or lanes.workflow(run.lane) == call.workflow)
  end

  local filtered = call.attributes and (call.workflow or call.statuses or #items(call.attributes) > 1)
  return pages.walk(narrowest(indexes, wanted), function(id)
    local run = runs.load(id)
    return run and matches(run) and run_view(run, call.omit_payloads, call.omit_payloads)
  end, filtered and FILTERED_STRETCH)
end)
