-- Call: `run`, `name`, `lease`, `allow_missing_run`.
--@include streams

return transaction(function()
  return streams.update(function(stream)
    streams.require_unlocked(stream)
    stream.closed = 1
    return ''
  end)
end)
