-- KEYS[1] only routes the script to a server. ARGV: the cursor; the pattern; the size of a page.
return redis.call("scan", ARGV[1], "match", ARGV[2], "count", ARGV[3])
