-- KEYS: an epoch; its record. ARGV: random bytes; then the tags that are about to be deleted.
-- Changes the epoch, which drops the null entries that depend on it, and records the tags for the
-- loads that are running. Without a whole record, it only deletes the epoch.
local epoch, ttl = redis.pcall("get", KEYS[1]), redis.call("pttl", KEYS[1])
-- Deleting first also lets the script write when Redis is out of memory.
redis.call("del", KEYS[1])
local last = redis.pcall("zrange", KEYS[2], -1, -1, "withscores")
if ttl <= 0 or last[1] ~= epoch then
	return 1
end

for i = 2, #ARGV do
	redis.call("zadd", KEYS[2], last[2] + 1, ARGV[i])
end
-- The new version depends on the old one, so that a script which is sent twice repeats none.
local digits = redis.sha1hex(epoch .. ARGV[1]):sub(1, 16)
local successor = epoch:sub(1, 1) .. digits:gsub("..", function(pair)
	return string.char(tonumber(pair, 16))
end)
redis.call("zadd", KEYS[2], last[2] + 2, successor)
redis.call("zremrangebyrank", KEYS[2], 0, -20001)
redis.call("set", KEYS[1], successor, "px", ttl)
return 1
