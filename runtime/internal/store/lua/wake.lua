-- Runs alone, and before store.lua. KEYS: an entry's key; the set of processes that wait for it.
-- ARGV[1]: the prefix of the wake channels.
-- Nothing is published unless somebody waits. A cluster sends every message to every node, so many
-- waiters get one message between them. PUBLISH may be forbidden; waiters then poll.
local waiters = redis.pcall("smembers", KEYS[2])
if #waiters > 0 then
	redis.call("del", KEYS[2])
	if #waiters > 8 then
		waiters = { "" }
	end
	for _, process in ipairs(waiters) do
		redis.pcall("publish", ARGV[1] .. process, KEYS[1])
	end
end
