-- KEYS[3]: the listed members' bits. KEYS[4]: the context values that their listing lacked.
-- ARGV: the build's mark; the filter's TTL in ms; those values.
-- Puts the new filter in use, unless it or part of the upload was lost on the way.
local bits, _, mark = filter(KEYS[2])
local whole = mark == ARGV[1] and redis.call("strlen", KEYS[3]) == HEADER + bits / 8
if whole then
	redis.call("bitop", "or", KEYS[2], KEYS[2], KEYS[3])
	redis.call("rename", KEYS[2], KEYS[1])
	redis.call("pexpire", KEYS[1], ARGV[2])
	redis.call("set", KEYS[4], ARGV[3], "px", ARGV[2])
end
redis.call("del", KEYS[3])
return whole
