-- Follows wake.lua. ARGV then has three values for each entry: the loader's token, or the fence of the entry that it replaces;
-- the entry, or "" to leave none; its TTL in ms, or "0" for none.
-- Stores an entry only if no eviction has deleted its key since the load began, which also unlocks it. Returns a 1 or a 0 for each.
local held, stored = redis.call("mget", unpack(KEYS, 1, count)), {}
for i = 1, count do
	local key, expected, entry, ttl = KEYS[i], ARGV[3 * i - 1], ARGV[3 * i], ARGV[3 * i + 1]
	local fenced = held[i] and (held[i] == expected or string.sub(held[i], 1, #expected) == expected)
	stored[i] = fenced and "1" or "0"
	if fenced then
		if entry == "" then
			redis.call("del", key)
		elseif ttl == "0" then
			redis.call("set", key, entry)
		else
			redis.call("set", key, entry, "px", ttl)
		end
	end
end
return table.concat(stored)
