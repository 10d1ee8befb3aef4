-- What Redis keeps by the ID of an archived run or hook: the `order` of the run and its `batch`. Few have more:
-- when they expire, and what lib/families.lua needs of a run in its lists. These outrank the archived record.
--@include forms
--@include transaction

local stubs = {}
--@on_demand stubs

local STUBS = keys.single('archived')

local function stub_of(stored, id)
  if not stored then return nil end
  local rare = stored[3] or NONE
  return {
    id = id, order = stored[1], batch = stored[2], finished = true, archived = 1,
    expires = rare.expires, guardian = rare.guardian, through = rare.through, cleanup = rare.cleanup,
  }
end

function stubs.load(kind, id) return stub_of(cells.load(STUBS, stub_field(kind, id)), id) end

function stubs.save(kind, stub)
  local rare = { expires = stub.expires, guardian = stub.guardian, through = stub.through, cleanup = stub.cleanup }
  cells.save(STUBS, stub_field(kind, stub.id), { stub.order, stub.batch, next(rare) and rare })
end

function stubs.remove(kind, id)
  cells.save(STUBS, stub_field(kind, id), false)
  loans.lend(kind, id, nil)
end

-- Goes through about `count` stubs, which lack their IDs, and returns the next cursor. Both cursors are '' at the ends.
function stubs.remove_where(cursor, count, is_unwanted, on_removal)
  local onward, found = unpack(read('HSCAN', STUBS, cursor == '' and '0' or cursor, 'COUNT', count))
  for i = 1, #found, 2 do
    local stub = is_unwanted(stub_of(parse(found[i + 1]))) and stub_of(cells.load(STUBS, found[i]))
    if stub then
      cells.save(STUBS, found[i], false)
      on_removal(stub)
    end
  end
  return onward == '0' and '' or onward
end

function stubs.correct(record, stub)
  record.expires = stub.expires
  if stub.guardian then record.guardian, record.through = stub.guardian, stub.through end
end

-- The record in the cell `field`, from the archive. From now on the call reads all of its keys there.
function stubs.borrow(kind, id, field, even_expired)
  local stub, key = stubs.load(kind, id), keys.of(kind, id)
  if not stub or (has_expired(stub) and not even_expired) then return nil end
  loans.lend(kind, id, stub)
  cached[key] = nil
  local record = cells.load(key, field)
  stubs.correct(record, stub)
  record.archived = 1
  return record
end
