package main

// table is one table of the report.
type table struct {
	title  string
	layout layout
	// needs, if it is set, says what is missing for the table before anything is measured.
	needs     func() error
	scenarios []scenario
}

// scenario measures one row of a table.
type scenario struct {
	name    string
	measure func(*rig) comparison
}

func allTables() []table {
	return []table{
		{title: "Common work", layout: byScenario{against: "Fastest peer"}, scenarios: commonWork()},
		{
			title:     "End to end: examples/sqlc on PostgreSQL",
			layout:    byContender{"p99", "Queries for 100 requests"},
			needs:     needPostgres,
			scenarios: []scenario{{"End to end", endToEnd}},
		},
		{title: "Other work", layout: byScenario{against: "Best peer"}, scenarios: otherWork()},
		{
			title:     "What no cache can beat",
			layout:    byScenario{subject: "Speed", against: "Fastest peer"},
			scenarios: limits(),
		},
		{title: "What options cost", layout: byScenario{against: "Without it"}, scenarios: optionCosts()},
		{title: "Generating code", layout: byScenario{against: "Beside"}, scenarios: generation()},
	}
}

func commonWork() []scenario {
	return []scenario{
		{"5% misses and 1% writes, 64 callers",
			mix{callers: 64, misses: 0.05, writes: 0.01}.besideLocal(byKey, byKeyLocal)},
		{"The same with a tag from the result",
			mix{callers: 64, misses: 0.05, writes: 0.01}.besideLocal(byResultTag, byResultTagLocal)},
		{"Hits with a tag from the result, 1 ms from Redis, 8 callers",
			mix{callers: 8, start: distant}.besideLocal(byResultTag, byResultTagLocal)},
		{"50% misses, 64 callers", mix{callers: 64, misses: 0.5}.besideLocal(byKey, byKeyLocal)},
		{"50% misses, one caller", mix{callers: 1, misses: 0.5}.besideLocal(byKey, byKeyLocal)},
		{"`local=` in two caches, 1 ms away, 0.1% writes, 64 callers",
			mix{callers: 64, writes: 0.001, caches: 2, start: distant}.inProcess(byKeyLocal)},
		{"Local hit, 64 callers", localHits(oneLocalRow)},
		{"Hit, one row, one caller", hits(oneRow, 1, single)},
		{"Hit, one row, 64 callers", hits(oneRow, 64, single)},
		{"Hit, 100 rows, one caller", hits(hundredRows, 1, single)},
	}
}

func otherWork() []scenario {
	ours := wrapped("cachegen", byKey)
	return []scenario{
		{"Writes alone, one caller", mix{callers: 1, writes: 1}.redisOnly(ours)},
		{"Writes alone, 64 callers", mix{callers: 64, writes: 1}.redisOnly(ours)},
		{"10% transactions of three writes, 64 callers",
			mix{callers: 64, writes: 0.1, transaction: 3}.redisOnly(ours)},
		{"Batches of 50 with 5% misses, and 10% writes, 16 callers",
			mix{callers: 16, misses: 0.05, writes: 0.1, batch: 50}.redisOnly(ours)},
		{"A join with derived evictions, 5% misses and 5% writes, 32 callers",
			mix{callers: 32, misses: 0.05, writes: 0.05}.redisOnly(derived)},
		{"Local hit, 100 rows, 64 callers", localHits(hundredLocalRows)},
		{"Hit, 10 KB, 64 callers", hits(document(10_000), 64, single)},
		{"Hit, 1 MB, 8 callers", hits(document(1_000_000), 8, single)},
		{"Hit, one row, cluster of 3, 64 callers", hits(oneRow, 64, cluster)},
		{"Stampede of 256 callers in 8 caches, p99", stampede},
		{"Contended `lock`, 64 callers in 4 caches", sales},
		{"Redis memory for one row", memory},
	}
}

func limits() []scenario {
	return []scenario{
		{"A bare GET that is not decoded, one caller", bareGET},
		{"A bare map and a copy of the row, 64 callers", bareMap},
	}
}

func optionCosts() []scenario {
	return []scenario{
		{"`WithEncryption`: hit, one row, 64 callers", encrypted(oneRow)},
		{"`WithEncryption`: hit, 10 KB, 64 callers", encrypted(document(10_000))},
		{"Shadow mode: 1 ms queries, 5% misses and 1% writes, 16 callers",
			mix{callers: 16, misses: 0.05, writes: 0.01}.inShadow},
	}
}

func generation() []scenario {
	return []scenario{
		{"One package of 20 methods", againstMoq},
		{"100 packages of 20 methods", manyPackages},
		{"500 sqlc queries over 100 tables", againstSqlc},
		{"CPU time to compile a package of 100 methods", compileTime},
	}
}
