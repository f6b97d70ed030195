-- KEYS[1]: a tag's or an epoch's key. ARGV: a new random version; the least time for which to keep the key, in ms.
-- Returns the key's version, after making one if it has none.
local version = redis.pcall("get", KEYS[1])
if type(version) == "string" and #version == #ARGV[1] and string.byte(version) == string.byte(ARGV[1]) then
	local ttl = redis.call("pttl", KEYS[1])
	if ttl >= 0 then
		if ttl < tonumber(ARGV[2]) then
			redis.call("pexpire", KEYS[1], ARGV[2])
		end
		return version
	end
end
redis.call("set", KEYS[1], ARGV[1], "px", ARGV[2])
return ARGV[1]
