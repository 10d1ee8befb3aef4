-- create_run.lua for new runs with no options but a group and a priority, that are leased at once.
--@include plain

-- A longer lease also has to keep its worker listed.
local LONGEST_LEASE = 60000

local function start_plainly(wanted)
  local taker = wanted.taker
  if not (taker and wanted.omit_new) or taker.lease > LONGEST_LEASE then return end
  if not has_only(wanted, { runs = 1, lane = 1, wake = 1, taker = 1, omit_new = 1, omit_input = 1, group = 1, priority = 1 }) then return end
  local outcomes, lane, workflow = {}, wanted.lane, lanes.workflow(wanted.lane)
  if taker.limits and taker.limits[workflow] then return end
  local is_relayed, has_archive = unpack(redis.call('MGET', keys.single('relayed'), keys.single('archive')))
  if is_relayed then return end
  for i, each in ipairs(wanted.runs) do
    local id, key = each[1], keys.of('run', each[1])
    if staged.keys[key] or redis.call('EXISTS', key) > 0 then return end
    if has_archive and redis.pcall('HGET', keys.single('archived'), stub_field('run', id)) then return end
    local run = { id = id, lane = lane, digest = each[2], managed = 1, order = next_order(), status = 'pending', count = 0 }
    if creation_time(run) ~= NOW then run.created = NOW end
    run.flow = {
      id = flow_id(run), lane = lane, run = id, flow = 1, created = NOW, attempt = 1,
      lease = new_id(), due = NOW + taker.lease, worker = taker.worker, max_attempts = taker.max_attempts,
    }
    if wanted.group and wanted.group ~= '' then run.group, run.flow.group = wanted.group, wanted.group end
    if wanted.priority and wanted.priority ~= 0 then run.priority, run.flow.priority = wanted.priority, wanted.priority end
    list_run(run, workflow, true)
    list_flow(run.flow, true)
    stage_run(key, run, { each[3] })
    outcomes[i] = { 0, '', run.flow.lease, run.order }
  end
  notify_lane(lane, NOW + taker.lease)
  return { NOW, outcomes }
end
