-- KEYS: as for turn.lua. ARGV: the process that leaves the queue, or ""; the prefix of the wake channels.
-- Wakes the first in the queue, and returns whether there is one.
redis.call("zrem", KEYS[2], ARGV[1])
redis.call("hdel", KEYS[3], ARGV[1])
local first = redis.call("zrange", KEYS[2], 0, 0)[1]
if not first then
	return false
end
redis.pcall("publish", ARGV[2] .. first, KEYS[1])
return 1
