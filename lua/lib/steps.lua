-- The step view.
--@include runs

local steps = {}

function steps.load(run, id) return cells.load(keys.of('steps', run.id), id) end

function steps.save(run, step)
  step.updated = NOW
  cells.save(keys.of('steps', run.id), step.id, step)
end

function steps.create(run, event)
  local step = { id = event.id, status = 'pending', attempt = 0, slot = log.append(run, event) }
  steps.save(run, step)
  write('ZADD', keys.of('steporder', run.id), step.slot, step.id)
  return step.slot
end

-- `outcome` is the slot of the step's result, or of its latest error.
function steps.finish(run, step, event, notes)
  step.outcome, step.due = log.append(run, event, notes), nil
  step.status = event.type == 'step_completed' and 'completed' or 'failed'
  step.finished = NOW
  steps.save(run, step)
  return step.outcome
end

-- `omit_payloads` leaves out the input and the result, but keeps an error.
function steps.view(run, step, omit_payloads, omit_error)
  local omit_outcome = omit_error or (omit_payloads and step.status == 'completed')
  local outcome = step.outcome and log.read(run.id, step.outcome, omit_outcome)
  return { format(step), log.read(run.id, step.slot, omit_payloads), outcome or '' }
end
