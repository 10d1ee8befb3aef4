-- The call that is being answered, and how to refuse it.
--@include call

local call
local last_argument = 3

local function turn_to(next_call)
  call, last_argument = next_call, last_argument + (call and call.blobs or 0)
end

-- Text that may have come as a blob.
local function text_of(value) return type(value) == 'number' and ARGV[last_argument + value] or value end

local function starts_with(text, start) return string.sub(text, 1, #start) == start end

-- `reason` is a Reason of errors.proto, `subject` the ID that the message should name.
local function refuse(reason, subject, detail)
  detail = detail or {}
  detail.reason, detail.subject = reason, subject
  error(detail, 0)
end

local function refuse_over(limit, field)
  refuse('LIMIT_EXCEEDED', nil, { field = field, limit = limit })
end

local function is_refusal(problem) return type(problem) == 'table' and problem.reason end

-- Runs `work`, and returns its refusal, or else nil and its results.
local function attempt(work, ...)
  local ok, first, second = pcall(work, ...)
  if ok then return nil, first, second end
  if not is_refusal(first) then error(first, 0) end
  return first
end
