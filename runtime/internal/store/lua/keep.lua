-- KEYS: the register of keepers; the shared state. ARGV[2...]: a random version; this process; its
-- lease in ms; then the families that it keeps copies of.
-- Returns the number of the last notice, and whether the previous lease was still running.
--
-- The register is one key, so that it is lost whole or not at all. It has the end of the latest
-- lease on each family, and for each process the end of its lease and its families.
open(KEYS[1], "hdel")
local field, deadline = "process:" .. ARGV[3], text(now + ARGV[4])
local previous = (redis.call("hget", KEYS[1], field) or ""):match("^%d+")
for i = 5, #ARGV do
	redis.call("hset", KEYS[1], "family:" .. ARGV[i], deadline)
	if redis.call("hsetnx", KEYS[2], "kept:" .. ARGV[i], "") == 1 then
		redis.call("hset", KEYS[2], "version", ARGV[2])
	end
end
redis.call("hset", KEYS[1], field, deadline .. " " .. table.concat(ARGV, " ", 5) .. " ")

local unbroken = tonumber(previous or 0) > now
if not unbroken then
	-- Whoever joins clears away those who have gone.
	local register = redis.call("hgetall", KEYS[1])
	for i = 1, #register, 2 do
		if register[i]:find(":") and tonumber(register[i + 1]:match("^%d+") or 0) <= now then
			redis.call("hdel", KEYS[1], register[i])
		end
	end
end
return { redis.call("hget", KEYS[1], "notices") or "0", unbroken and "1" or "" }
