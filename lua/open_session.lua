-- Call: `run`, `name`, `idle_timeout`, `request`. Returns: the session's ID.
--@include streams

return transaction(function()
  return streams.update(function(stream)
    streams.require_open(stream)
    streams.require_unlocked(stream)
    stream.session, stream.sequence, stream.digest = 'strm_' .. new_id(), 0, nil
    stream.idle_timeout, stream.session_ends = call.idle_timeout, NOW + call.idle_timeout
    return stream.session
  end)
end)
