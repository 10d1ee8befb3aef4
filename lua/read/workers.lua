-- Returns: a page of {worker ID, when it was last heard from, what it serves}.
--@include pages
--@include workers

return transaction(function()
  local present = workers.present()
  return pages.fill(#present, function(i) return '', { present[i], workers.describe(present[i]) } end)
end)
