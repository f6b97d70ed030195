-- KEYS[1]: the journal. ARGV[2...]: for each record, in how many ms it is due, and the record.
open(KEYS[1], "zrem")
for i = 2, #ARGV, 2 do
	redis.call("zadd", KEYS[1], now + ARGV[i], ARGV[i + 1])
end
return 1
