-- KEYS: a key that could not be locked; the set of processes that wait for it.
-- ARGV: the lock marker; this process; "1" if the key may hold an entry.
-- Returns the lock that is there, and asks to be woken when it goes. Deletes what would block the key for good.
local head = redis.pcall("getrange", KEYS[1], 0, 63)
local locked = type(head) == "string" and string.sub(head, 1, #ARGV[1]) == ARGV[1]
if locked and redis.call("pttl", KEYS[1]) >= 0 then
	if type(redis.pcall("sadd", KEYS[2], ARGV[2])) == "table" then
		redis.call("del", KEYS[2])
	end
	redis.call("pexpire", KEYS[2], 2000)
	return head
end
if locked or type(head) ~= "string" or head == "" or ARGV[3] ~= "1" then
	redis.call("del", KEYS[1])
end
return false
