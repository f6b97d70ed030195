-- ARGV: the member's two hashes; the rebuild period in ms.
-- Returns the sum of 1 if the member is certainly absent and 2 if a build is due.
local bits, hashes = filter(KEYS[1])
if not bits then
	return 2
end
local due = redis.call("pttl", KEYS[1]) < tonumber(ARGV[3]) and 2 or 0
for i = 0, hashes - 1 do
	if redis.call("getbit", KEYS[1], position(tonumber(ARGV[1]), tonumber(ARGV[2]), i, bits)) == 0 then
		return due + 1
	end
end
return due
