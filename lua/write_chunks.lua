-- Call: `run`, `name`, the number of `chunks`, `request`, `lease`, `allow_missing_run`; in a session also
--   `session`, `sequence` and the chunks' `digest`.
-- Arguments: the chunks. Returns: the index of the last one.
--@include streams

return transaction(function()
  return streams.update(function(stream)
    streams.require_open(stream)
    if call.session then
      streams.require_session(stream)
      if call.sequence == stream.sequence - 1 and call.digest == stream.digest then
        return tostring(stream.length - 1)
      end
      if call.sequence ~= stream.sequence then refuse('STREAM_LOCKED', call.name) end
      stream.sequence, stream.digest = stream.sequence + 1, call.digest
    else
      streams.require_unlocked(stream)
    end
    for _ = 1, call.chunks do write('RPUSH', streams.chunks_key(), argument()) end
    stream.length = stream.length + call.chunks
    return tostring(stream.length - 1)
  end)
end)
