-- A run is in two lists by its status: one of all workflows, and one of its own.
--@include lanes

-- No status takes the run out of the lists.
function statuses.set(run, status)
  local workflow = lanes.workflow(run.lane)
  if run.status then
    index.remove(keys.index, run.status, run.order, run.id)
    index.remove(keys.index, statuses.list(run.status, workflow), run.order, run.id)
  end
  run.status = status
  if status then
    index.add(keys.index, status, run.order, run.id)
    index.add(keys.index, statuses.list(status, workflow), run.order, run.id)
  end
end
