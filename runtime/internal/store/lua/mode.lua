-- KEYS[1]: the shared state. ARGV[2...]: a random version; a method, or "" for the namespace; its
-- mode; when that was set, or "0" for now.
-- A mode that is restored never replaces a later one, and one that is set now is later than all.
open(KEYS[1], "hdel")
local field, stamp = "mode:" .. ARGV[3], tonumber(ARGV[5])
local state = redis.call("hgetall", KEYS[1])
local latest = now
for i = 1, #state, 2 do
	local set = state[i]:sub(1, 5) == "mode:" and tonumber(state[i + 1]:match("^%d+") or 0)
	if set and state[i] == field and stamp > 0 and set >= stamp then
		return 1
	end
	latest = math.max(latest, (set or 0) + 1)
end
redis.call("hset", KEYS[1], field, text(stamp > 0 and stamp or latest) .. " " .. ARGV[4], "version", ARGV[2])
return 1
