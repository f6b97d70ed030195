-- KEYS: as for turn.lua. ARGV: this process; "1" if it leaves the queue; the prefix of the wake channels.
-- Wakes the first in the queue, unless that is this process, and returns whether it did.
if ARGV[2] == "1" then
	redis.call("zrem", KEYS[2], ARGV[1])
	redis.call("hdel", KEYS[3], ARGV[1])
end
local first = redis.call("zrange", KEYS[2], 0, 0)[1]
if not first or first == ARGV[1] then
	return false
end
redis.pcall("publish", ARGV[3] .. first, KEYS[1])
return 1
