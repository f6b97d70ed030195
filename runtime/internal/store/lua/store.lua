-- Follows wake.lua. ARGV[2]: the fence, which is the loader's token or the start of the entry that
-- it replaces. ARGV[3]: the entry, or "" to leave none. ARGV[4]: its TTL in ms, or "0" for none.
-- Stores only if the key still starts with the fence, so only if no eviction has deleted it since
-- the load began. Storing over a lock also releases it.
if redis.pcall("getrange", KEYS[1], 0, #ARGV[2] - 1) ~= ARGV[2] then
	return false
end
if ARGV[3] == "" then
	redis.call("del", KEYS[1])
elseif ARGV[4] == "0" then
	redis.call("set", KEYS[1], ARGV[3])
else
	redis.call("set", KEYS[1], ARGV[3], "px", ARGV[4])
end
return 1
