-- Call: `run`, `name`, `start`, `limit`, `end_with_run`.
-- Returns: {the index of the first chunk, the stream's length, 1 if it is closed, chunks}.
--@include pages
--@include streams

return transaction(function()
  local stream = streams.load()
  local done = call.end_with_run and runs.require(call.run).finished or stream.closed
  local first = call.start < 0 and math.max(stream.length + call.start, 0) or call.start
  local page = pages.fill(math.min(stream.length - first, call.limit), function(i)
    return '', read('LINDEX', streams.chunks_key(), first + i - 1)
  end)
  return { first, stream.length, done and 1 or 0, page[3] }
end)
