package main

import "slices"

var mutants = slices.Concat(readMutants, writeMutants, fleetMutants)

var history = inProcess("TestHistory$/single")

// unless makes a mutant that skips a statement, which must be whole and declare nothing.
func unless(name, file, statement string, caughtBy ...test) mutant {
	return mutant{name, file, statement, "if !MUTANT {\n" + statement + "\n}", caughtBy}
}

// never makes a mutant in which a condition is always false.
func never(name, file, condition string, caughtBy ...test) mutant {
	return mutant{name, file, condition, "(!MUTANT && (" + condition + "))", caughtBy}
}

// always makes a mutant in which a condition is always true.
func always(name, file, condition string, caughtBy ...test) mutant {
	return mutant{name, file, condition, "(MUTANT || (" + condition + "))", caughtBy}
}

// neverInLua is never for a script.
func neverInLua(name, file, condition string, caughtBy ...test) mutant {
	return mutant{name, file, condition, "(not MUTANT and (" + condition + "))", caughtBy}
}

const (
	engine   = "internal/engine/"
	fleet    = "internal/fleet/"
	pipeline = "internal/pipeline/"
	store    = "internal/store/"
	scripts  = store + "lua/"
)

var readMutants = []mutant{
	neverInLua("no fence", scripts+"store.lua", `redis.pcall("getrange", KEYS[1], 0, #ARGV[2] - 1) ~= ARGV[2]`,
		history, inProcess("TestOvertakenLoadIsNotStored"), inProcess("TestRefreshOutlivesItsCallerAndIsFenced"),
		inProcess("TestRacingPuts"), inProcess("TestFlushRevokes"), inProcess("TestStoreThatArrivesAfterAWrite"),
		inProcess("TestOvertakerIsFenced")),
	neverInLua("a tag's eviction during a load is overlooked", scripts+"epoch_check.lua",
		"at and tonumber(at) > tonumber(began)", history, inProcess("TestNoCallerLoadsTwice")),
	{"any tag's eviction spoils a load", scripts + "epoch_check.lua", "local evicted = {}",
		"if MUTANT then return false end local evicted = {}", []test{inProcess("TestWritesToOtherRows")}},
	always("any load is shared", engine+"wait.go", "res.order > r.order",
		history, inProcess("TestLoadThatAWriteOvertook.*/^Get")),
	never("errors are not shared", engine+"wait.go", "res.batch == r.Batch", inProcess("TestFailingOrigin")),
	never("the lock is ignored", engine+"lock.go", "c.lock == nil", inProcess("TestLockIsAlsoTheDoubleCheck")),
	always("nobody waits", engine+"lock.go", "item.holders > maxFruitlessWaits", inProcess("TestStampedeLoadsOnce$")),
	never("a hung load is not overtaken", engine+"lock.go", "round > 0", inProcess("TestHungLoad")),
	never("no renewal", "internal/clock/clock.go", "again && !r.stopped", inProcess("TestFlashSale.*/quorum_of_0")),
	unless("no release", engine+"fill.go", "releases = append(releases, store.Fill{Key: c.key, Lock: c.lock})",
		inProcess("TestOthersTakeOver.*/panics")),
	never("cancellation waits for the origin", engine+"fill.go", "ctx.Done() != nil",
		inProcess("TestOthersTakeOver.*/stuck")),
	unless("no wake-up", engine+"cache.go", "c.flights.wake(key)", inProcess("TestWaitersAreWokenByPush")),
	never("no reserve of loads", engine+"limiter.go", "m.running == 0", inProcess("TestSlowMethodStarves")),
	{"a refresh without its lock", engine + "lock.go", "		c.lockKey = r.Cache.Space.Side(c.key, \"refresh:\"",
		"if MUTANT {\nc.lockKey = r.Cache.Space.Side(c.key, r.Cache.Process)\nreturn c\n}\n" +
			"c.lockKey = r.Cache.Space.Side(c.key, \"refresh:\"",
		[]test{inProcess("TestOneCallerInTheFleetRefreshes")}},
	never("a slow read restores a local copy", "local/tier.go", "t.evicted[slot].Load() > k.Order",
		inProcess("TestSlowReadDoesNotRestore")),
	{"locks are resent", pipeline + "call.go", "NoRetry() bool { return true }", "NoRetry() bool { return !MUTANT }",
		[]test{inProcess("TestLocksAndVersionsAreNever")}},
	never("a closed idle connection is an outage", pipeline+"batch.go", "isDisconnection(err)",
		inProcess("TestIdleTLS")),
	always("a failed direct attempt is an outage", pipeline+"direct.go", "err == nil",
		inProcess("TestSlowReplyToALoneCaller")),
	unless("a lock is resent after a direct attempt", pipeline+"direct.go", "b.calls = repeatable(b.calls)",
		inProcess("TestSlowReplyToALoneCaller/lock")),
	never("a lock whose reply is lost is not tried again", store+"entries.go",
		"errors.Is(attempt.Err, pipeline.ErrDisconnected)", inProcess("TestSlowReplyToALoneCaller/lock")),
	unless("a direct read trusts the next connection", engine+"lookup.go", "r.Cache.Fleet.Await(ctx, clock.Now())",
		inProcess("TestReadThatMeetsSilence")),
	never("a direct lock that arrives late stays", store+"locker.go", "clock.Now()-tried[i].since < r.Timeout",
		inProcess("TestLockThatArrivesLate")),
	always("any client sends directly", pipeline+"direct.go", "s.pipeline.keepsShortTimeouts()",
		inProcess("TestClientThatMayBlock")),
	always("a direct attempt ignores the deadline", pipeline+"direct.go", "time.Until(deadline) > p.directTimeout()",
		inProcess("TestCallerWithLittleTime")),
	{"a direct attempt has the client's timeouts", pipeline + "direct.go", "s.send(ctx, s.clone, b)",
		"s.send(ctx, map[bool]*redis.Client{false: s.clone, true: s.pipeline.single}[MUTANT], b)",
		[]test{inProcess("TestDirectAttemptOnASilent")}},
}

var writeMutants = []mutant{
	unless("no targets after the call", engine+"write.go", "w.Plan(&e.Plan, pass)",
		inProcess("TestMissingRowIsLoadedOnce")),
	{"eviction before the commit", engine + "tx.go", "if tx.ended {", "if tx.ended || MUTANT && e.evictions != nil {",
		[]test{history, inProcess("TestTransactionReadsItsOwnWrites")}},
	always("a tag is deleted before it is recorded", store+"evict.go", "r.Pipeline.Ordered()",
		inProcess("TestTagIsRecordedBefore")),
	never("the backlog is not consulted", fleet+"backlog.go", "b.keys[key] != 0", inProcess("TestWriterSkips")),
	{"writes miss a filter under construction", "bloom/lua/add.lua", "ipairs(KEYS)",
		"ipairs(MUTANT and { KEYS[1] } or KEYS)",
		[]test{inProcess("TestFilterAdmitsARowWrittenDuringItsBuild")}},
	{"locks in any order", "locks/locks.go", "{ return cmp.Compare(a.key, b.key) }",
		"{\nif MUTANT {\nreturn 0\n}\nreturn cmp.Compare(a.key, b.key)\n}", []test{inProcess("TestOppositeTransfers")}},
	never("a process keeps its turn", "locks/table.go", "time.Since(g.grant.obtained) > turnLength",
		inProcess("TestBusyProcess")),
	never("a lock gives up while its slot moves", "locks/contend.go", `pipeline.IsReply(err, "TRYAGAIN")`,
		inProcess("TestLockWaitsOut")),
}

var fleetMutants = []mutant{
	unless("no journal", fleet+"write.go", "_ = f.store.Journal(parts, nil)",
		acrossProcesses("TestDeadWritersEvictionsAreMadeByTheNext")),
	{"no takeover", fleet + "journal.go", "for _, text := range pulse.Taken {",
		"for _, text := range pulse.Taken {\nif MUTANT {\nbreak\n}",
		[]test{acrossProcesses("ByAnother/Save$/update")}},
	unless("a dead writer's unknown targets stay", fleet+"journal.go", "unknown = append(unknown, r.Unknown...)",
		acrossProcesses("ByAnother/SaveByName/insert")),
	never("a takeover evicts only once", fleet+"journal.go", "pause > 0",
		acrossProcesses("TestDeadWritersCommitArrives")),
	neverInLua("a new process ignores running writes", scripts+"beat.lua", `ARGV[9] == "1"`,
		acrossProcesses("TestProcessThatStartsJustAfterADeath")),
	{"records outlive their writes", fleet + "write.go", "	lag := f.config.ReplicaLag",
		"if MUTANT {\neviction.Remove = nil\n}\nlag := f.config.ReplicaLag",
		[]test{acrossProcesses("TestFinishedWrites")}},
	never("Close leaves the writes in flight", engine+"cache.go", "c.Load() > 0", acrossProcesses("TestCloseWaits")),

	neverInLua("a new server's data is trusted", scripts+"server.lua", "vouched and vouched ~= id",
		acrossProcesses("TestRestartFromASnapshot/between")),
	always("a dirty server is not swept", fleet+"servers.go", "!state.Dirty",
		acrossProcesses("TestClusterPromotes")),
	neverInLua("evictions at the old primary are forgotten", scripts+"server.lua", `ARGV[3] ~= "" and ARGV[3] ~= id`,
		acrossProcesses("TestEvictionsThatWentToTheOldPrimary")),
	never("an overdue heartbeat is not awaited", fleet+"fleet.go", "began-last.sent >= beatOverdue",
		acrossProcesses("TestThawedProcess")),

	never("digests are not compared", fleet+"builds.go", "seen && other != digest",
		acrossProcesses("TestBuildsSideBySide/forward")),
	unless("a read that one build lacks is cached", fleet+"builds.go", "missing[read] = true",
		acrossProcesses("TestBuildsSideBySide/back")),
	never("a build's old entries outlive it", fleet+"builds.go", "len(resolved) > 0",
		acrossProcesses("TestBuildsOneAfterTheOther")),

	never("a write does not wait for keepers", fleet+"keepers.go", "len(sent.Keepers) > 0",
		acrossProcesses("TestWriteReturnsAfterTheLocalCopies")),
	never("a lost register of keepers is trusted", fleet+"keepers.go", "left > 0 && f.mayBeKept(n.Families)",
		acrossProcesses("TestKeeperThatCannotHear.*/forgotten")),
	never("copies are served without a lease", "local/tier.go", "int64(now) >= t.lease.end.Load()",
		acrossProcesses("TestKeeperThatCannotHear.*/cut_off$")),
	always("a lease is used before its notices have come", "local/lease.go", "l.handled >= l.next.notices",
		inProcess("TestKeeperWhoseSubscriptionAlone")),
}
