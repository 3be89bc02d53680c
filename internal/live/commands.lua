-- The commands that Redis lacks, as calls.Cell.Apply defines them. entry.go describes the header.
-- ARGV: the verb; the entry that a set would store, but with the token as its lease; the time; the ttl in ms, or 0.
-- Returns whether the command took effect, and the header before and after it.
local key, verb, given, now, ttl = KEYS[1], ARGV[1], ARGV[2], ARGV[3], ARGV[4]
local FILLED, LEASE, UNTIL, EXPIRES, VERSION, NUMBER, FRESH, FLAGS, SIZE, HEADER = 0, 1, 5, 13, 21, 29, 37, 45, 47, 64
local NOBODY, NO_TIME = '\0\0\0\0', '\128\0\0\0\0\0\0\0'

local function field(entry, at, length) return string.sub(entry, at + 1, at + (length or 8)) end
local function with(entry, at, bytes) return string.sub(entry, 1, at) .. bytes .. string.sub(entry, at + #bytes + 1) end

-- Lua's own < follows the server's locale.
local function less(a, b)
  for i = 1, 8 do
    local x, y = string.byte(a, i), string.byte(b, i)
    if x ~= y then return x < y end
  end
  return false
end

local function number(bytes)
  local n = string.byte(bytes, 1)
  if n > 127 then n = n - 256 end
  for i = 2, #bytes do n = n * 256 + string.byte(bytes, i) end
  return n
end

local function bytes(n)
  local text = ''
  for _ = 1, 8 do
    text = string.char(n % 256) .. text
    n = math.floor(n / 256)
  end
  return text
end

-- union returns the bits that either has, and how many they are.
local function union(a, b)
  local text, count = '', 0
  for i = 1, #a do
    local x, y, both = string.byte(a, i), string.byte(b, i), 0
    for bit = 0, x + y > 0 and 7 or -1 do
      if x % 2 + y % 2 > 0 then both, count = both + 2 ^ bit, count + 1 end
      x, y = math.floor(x / 2), math.floor(y / 2)
    end
    text = text .. string.char(both)
  end
  return text, count
end

local before = redis.call('GETRANGE', key, 0, HEADER - 1)
local filled = string.byte(before, FILLED + 1) == 1
local token, holder = field(given, LEASE, 4), NOBODY
if before ~= '' and less(now, field(before, UNTIL)) then holder = field(before, LEASE, 4) end
local outdated = filled and math.floor(string.byte(before, FLAGS + 1) / 2) % 2 == 1

local function store(entry)
  if ttl == '0' then redis.call('SET', key, entry) else redis.call('SET', key, entry, 'PX', ttl) end
  return {1, before, field(entry, 0, HEADER)}
end

local function patch(header)
  redis.call('SETRANGE', key, 0, header)
  return {1, before, header}
end

local function drop()
  redis.call('DEL', key)
  return {1, before, ''}
end

local function expire()
  if ttl == '0' then redis.call('PERSIST', key) else redis.call('PEXPIRE', key, ttl) end
end

-- extend writes a header, and keeps the entry for at least the ttl.
local function extend(header)
  if filled and not less(field(header, EXPIRES), field(given, EXPIRES)) then return patch(header) end
  local reply = patch(with(header, EXPIRES, field(given, EXPIRES)))
  expire()
  return reply
end

local admits = {
  ['set-if-absent'] = not filled,
  ['set-if-present'] = filled,
  ['set-if-newer'] = not filled or less(field(before, VERSION), field(given, VERSION)),
  ['set-if-not-older'] = not filled or not less(field(given, VERSION), field(before, VERSION)),
  ['set-with-lease'] = holder == token,
  ['add'] = not filled,
  ['get-or-set'] = not filled,
}

if admits[verb] then
  return store(with(given, LEASE, NOBODY))
elseif holder == NOBODY and (verb == 'lease' or verb == 'get-or-lease' and (outdated or not filled)) then
  local lease = token .. field(given, EXPIRES)
  if filled then return patch(with(before, LEASE, lease)) end
  return store(with(with(field(given, 0, HEADER), FILLED, '\0'), LEASE, lease))
elseif verb == 'release-lease' and holder == token then
  if filled then return patch(with(before, LEASE, NOBODY)) end
  return drop()
elseif verb == 'outdate' and filled then
  local header = with(with(before, LEASE, NOBODY), EXPIRES, field(given, EXPIRES))
  if not outdated then header = with(header, FLAGS, string.char(string.byte(before, FLAGS + 1) + 2)) end
  local reply = patch(header)
  expire()
  return reply
elseif verb == 'get-or-set' then
  return extend(before)
elseif verb == 'add-members' then
  local header = filled and before or with(field(given, 0, HEADER), LEASE, NOBODY)
  local members, count = union(field(header, NUMBER), field(given, NUMBER))
  return extend(with(with(header, NUMBER, members), SIZE, field(bytes(count * number(field(given, SIZE, 4))), 4, 4)))
elseif verb == 'take-members' and (filled or holder ~= NOBODY) then
  return drop()
elseif verb == 'outdate' and holder ~= NOBODY or verb == 'unlock' and filled and field(before, NUMBER) == NOBODY .. token then
  return drop()
elseif filled and (verb == 'add' or verb == 'add-if-enough') then
  local sum = number(field(before, NUMBER)) + number(field(given, NUMBER))
  if sum >= 0 or verb == 'add' then
    local header = with(before, NUMBER, bytes(sum))
    if field(given, VERSION) ~= NOBODY .. NOBODY then header = with(header, VERSION, field(given, VERSION)) end
    return patch(header)
  end
elseif verb == 'age' and filled and field(before, FRESH) ~= NO_TIME and less(field(given, FRESH), field(before, FRESH)) then
  return patch(with(before, FRESH, field(given, FRESH)))
end
return {0, before, before}
