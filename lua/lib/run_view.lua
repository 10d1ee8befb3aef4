--@include attributes

-- What the gateway needs to build a Run: the view, the attributes, the first event and the closing one.
local function run_view(run, omit_input, omit_output)
  local closing = run.closing and log.read(run.id, run.closing, omit_output and run.status == 'completed')
  return { format(run), format(attributes.load(run)), log.read(run.id, 1, omit_input), closing or '' }
end
