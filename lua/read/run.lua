-- Call: `run`, `omit_input`, `omit_output`. Returns: its view.
--@include run_view

return transaction(function() return run_view(runs.require(call.run), call.omit_input, call.omit_output) end)
