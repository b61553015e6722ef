-- Grants or renews a lease, or returns the leases that the caller must first check for overlap.
--
-- Globs are compared only in Go. This script finds the unexpired leases that share a bucket key with the new one, and
-- grants it once the caller has checked all of them. Leases in different directories share none, and take one round trip.
local deadlines, records, buckets = KEYS[1], KEYS[2], KEYS[3]
local id, record, ttl, insertKeys, searchKeys = ARGV[1], ARGV[2], tonumber(ARGV[3]), ARGV[4], ARGV[5]
local checked, displaced = ARGV[6], ARGV[7]

local function decodeSet(list)
  local set = {}
  for _, item in ipairs(cjson.decode(list)) do set[item] = true end
  return set
end

local function removeLease(lease)
  redis.call('ZREM', deadlines, lease)
  redis.call('HDEL', records, lease)
  redis.call('HDEL', buckets, lease)
end

local function containsAny(set, list)
  for _, item in ipairs(cjson.decode(list)) do
    if set[item] then return true end
  end
  return false
end

local function findUnchecked()
  local searchSet, checkedSet, found = decodeSet(searchKeys), decodeSet(checked), {}
  local all = redis.call('HGETALL', buckets)
  for i = 1, #all, 2 do
    if all[i] ~= id and containsAny(searchSet, all[i + 1]) then
      local other = redis.call('HGET', records, all[i])
      if other and not checkedSet[other] then found[#found + 1] = other end
    end
  end
  return found
end

-- Milliseconds, because Redis rounds larger numbers when it formats them.
local time = redis.call('TIME')
local now = time[1] * 1000 + math.floor(time[2] / 1000)
for _, lease in ipairs(redis.call('ZRANGEBYSCORE', deadlines, '-inf', now)) do removeLease(lease) end

if redis.call('HGET', records, id) ~= record then
  local found = findUnchecked()
  if #found > 0 then return found end
  for lease in pairs(decodeSet(displaced)) do removeLease(lease) end
  redis.call('HSET', records, id, record)
  redis.call('HSET', buckets, id, insertKeys)
end
redis.call('ZADD', deadlines, now + ttl, id)

-- The keys expire with their last lease, even if no client calls again.
local last = redis.call('ZRANGE', deadlines, -1, -1, 'WITHSCORES')[2]
for _, key in ipairs(KEYS) do redis.call('PEXPIREAT', key, tonumber(last)) end
return {}
