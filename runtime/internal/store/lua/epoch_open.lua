-- Follows version.lua. KEYS: an epoch; its record. ARGV[3]: how long to keep the record, in ms.
-- Returns the epoch's version, and has writers record what they evict from now on.
--
-- The record is a sorted set of evicted tags and of the epoch's versions, in the order of time. It
-- is whole while its last member is the epoch's version: see epoch_evict.lua.
local epoch = version(KEYS[1])
if redis.pcall("zrange", KEYS[2], -1, -1)[1] ~= epoch then
	redis.call("del", KEYS[2])
	redis.call("zadd", KEYS[2], 0, epoch)
end
if redis.call("pttl", KEYS[2]) < tonumber(ARGV[3]) then
	redis.call("pexpire", KEYS[2], ARGV[3])
end
return { epoch }
