-- KEYS: tags' or epochs' keys. ARGV: a new random version; the least time for which to keep each
-- key, in ms. Defines how to get a key's version, after making one if it has none.
local function version(key)
	local found = redis.pcall("get", key)
	if type(found) == "string" and #found == #ARGV[1] and found:byte() == ARGV[1]:byte() then
		local ttl = redis.call("pttl", key)
		if ttl >= 0 then
			if ttl < tonumber(ARGV[2]) then
				redis.call("pexpire", key, ARGV[2])
			end
			return found
		end
	end
	redis.call("set", key, ARGV[1], "px", ARGV[2])
	return ARGV[1]
end
