-- Runs alone, and before store.lua. KEYS: entries' keys, then for each the set of processes that wait for it.
-- ARGV[1]: the prefix of the wake channels.
-- Nothing is published unless somebody waits. A cluster sends every message to every node, so many waiters get one message between them.
-- PUBLISH may be forbidden; waiters then poll.
local count = #KEYS / 2
if redis.call("exists", unpack(KEYS, count + 1)) > 0 then
	for i = 1, count do
		local waiters = redis.pcall("smembers", KEYS[count + i])
		redis.call("del", KEYS[count + i])
		if #waiters > 8 then
			waiters = { "" }
		end
		for _, process in ipairs(waiters) do
			redis.pcall("publish", ARGV[1] .. process, KEYS[i])
		end
	end
end
