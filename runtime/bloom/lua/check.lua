-- KEYS[3]: the context values that the filter's listing lacked.
-- ARGV: the member's two hashes; the rebuild period in ms.
-- Returns whether a build is due; whether the member is certainly absent; and if so, those values.
local bits, hashes = filter(KEYS[1])
if not bits then
	return { "1", "", "" }
end
local due = redis.call("pttl", KEYS[1]) < tonumber(ARGV[3]) and "1" or ""
for i = 0, hashes - 1 do
	if redis.call("getbit", KEYS[1], position(tonumber(ARGV[1]), tonumber(ARGV[2]), i, bits)) == 0 then
		local lacked = redis.pcall("get", KEYS[3])
		return { due, "1", type(lacked) == "string" and lacked or "" }
	end
end
return { due, "", "" }
