-- KEYS[1]: an entry's key. ARGV: the start and the length of the unusable value that a reader saw there.
-- Deletes that value, but not the lock or the entry of whoever got there first.
if redis.pcall("getrange", KEYS[1], 0, #ARGV[1] - 1) == ARGV[1] and redis.call("strlen", KEYS[1]) == tonumber(ARGV[2]) then
	return redis.call("del", KEYS[1])
end
return 0
