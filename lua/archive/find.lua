-- Copies the next runs that are due for the archive. One gateway does so at a time, to save work.
-- Call: the `cursor`, an order to go on from, and the `room` that an earlier call has left in this batch.
-- Returns: {the cursor, or nothing at the end; the archive's name; its last batch; the time; runs; the room left}.
--   A run is {ID, order, version, the orders and IDs of its hooks, 1 if it is whole, text}.
--   The text has the slices of a whole run, and else its keys.
--@include belongings

local MOST_RUNS, MOST_ITEMS, RUN_BYTES, BATCH_BYTES = 64, 2000, 256 * 1024, 512 * 1024
local TURN = 15000

local function candidates()
  local found, range = {}, { low = tonumber(call.cursor), high = (NOW - settings.archive_after + 1) * 1000, limit = MOST_RUNS }
  for _, status in ipairs(statuses.finished) do
    local before = #found
    for _, entry in ipairs(index.list(keys.index, status, range)) do found[#found + 1] = entry end
    if before > 0 and #found > before then sort_by_position(found) end
  end
  return found
end

-- A slice is {the key's name, its kind, the index of the first item, items, their fields if it is a hash}.
local function slices_of(run_keys)
  local slices, room, items_left = {}, RUN_BYTES, MOST_ITEMS
  for i, key in ipairs(run_keys) do
    items_left = items_left - key.length
    if items_left < 0 then return nil end
    local fields, items = key.kind == 'hash' and read('HKEYS', keys.single(key.name)) or nil
    items, room = belongings.copy(key, 0, fields, room)
    if #items < key.length or room < 0 then return nil end
    slices[i] = { key.name, key.kind, 0, items, fields }
  end
  return slices
end

local function copy_of(run)
  local run_keys, version = belongings.of(run)
  local slices, its_hooks = slices_of(run_keys), {}
  for i, hook in ipairs(runs.list(run, 'hooks')) do its_hooks[i] = hook.order .. ' ' .. hook.id end
  return { run.id, run.order, version, table.concat(its_hooks, ' '), slices and 1 or 0, format(slices or run_keys) }
end

return transaction(function()
  allow_when_full()
  local state, name = batches.state(), marks.archive
  if state.archiver ~= settings.gateway and (state.until_time or 0) > NOW then return { '', '', 0, NOW, NONE, 0 } end
  local found, copies, room, cursor = candidates(), {}, call.room or BATCH_BYTES, ''
  for i, entry in ipairs(found) do
    local run = belongings.load(entry.id)
    if run and run.order == entry.order and (belongings.due(run) or math.huge) <= NOW then
      copies[#copies + 1] = copy_of(run)
      local bytes = copies[#copies][5] == 1 and #copies[#copies][6] or RUN_BYTES
      room = room - math.max(bytes, archive.burden(run) * BATCH_BYTES)
    end
    if i == MOST_RUNS or room <= 0 then
      cursor = digits(entry.position + 1)
      break
    end
  end
  if copies[1] and not name then
    -- A new Redis gets a new name, so it never sweeps away the objects of one that was lost.
    name = new_id()
    marks.archive = name
    write('SET', keys.single('archive'), name)
  end
  if copies[1] then
    batches.change_state(function(changing) changing.archiver, changing.until_time = settings.gateway, NOW + TURN end)
  end
  return { cursor, name or '', state.last, NOW, copies, room }
end)
