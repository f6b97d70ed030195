-- KEYS: tags' or epochs' keys. ARGV: a new random version; the least time for which to keep each
-- key, in ms. Defines how to get a key's version, after making one if it has none.
local made = 0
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
	-- No two keys get the same version, so that cachegen status can find a tag by its version.
	made = made + 1
	local high, low = ARGV[1]:byte(-2) + math.floor(made / 256), ARGV[1]:byte(-1) + made
	local fresh = ARGV[1]:sub(1, -3) .. string.char(high % 256, low % 256)
	redis.call("set", key, fresh, "px", ARGV[2])
	return fresh
end
