-- Follows wake.lua. ARGV[2]: the loader's token, or the fence of the entry that it replaces.
-- ARGV[3]: the entry, or "" to leave none. ARGV[4]: its TTL in ms, or "0" for none.
-- Stores only if no eviction has deleted the key since the load began. That also unlocks it.
if redis.pcall("getrange", KEYS[1], "0", #ARGV[2] - 1) ~= ARGV[2] then
	return false
elseif ARGV[3] == "" then
	redis.call("del", KEYS[1])
elseif ARGV[4] == "0" then
	redis.call("set", KEYS[1], ARGV[3])
else
	redis.call("set", KEYS[1], ARGV[3], "px", ARGV[4])
end
return 1
