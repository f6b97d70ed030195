-- KEYS[1] only routes the script to a server, which a plain SCAN cannot be. ARGV: the cursor; the pattern.
-- Returns the keys, then the next cursor.
local page = redis.call("scan", ARGV[1], "match", ARGV[2], "count", 2000)
table.insert(page[2], page[1])
return page[2]
