-- KEYS: the shared state; the builds. ARGV[2...]: a random version; a build; for how many ms it must
-- have been gone; what is left of its manifest, or "".
local ended = redis.call("zscore", KEYS[2], ARGV[3])
if ended and tonumber(ended) > now - ARGV[4] then
	return false
end
redis.call("zrem", KEYS[2], ARGV[3])
redis.call("hdel", KEYS[1], "build:" .. ARGV[3])
if ARGV[5] ~= "" then
	redis.call("hset", KEYS[1], "build:" .. ARGV[3], ARGV[5])
end
return redis.call("hset", KEYS[1], "version", ARGV[2])
