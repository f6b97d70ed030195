// Command mutants breaks the runtime in one way at a time, and fails unless the test that guards that rule then fails. It changes no file:
// the broken source reaches the compiler as an overlay. Run it from the module's root, optionally with a part of some mutants' names.
package main

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
)

type mutant struct {
	name      string
	file      string // below runtime
	old, with string
	// caughtBy are tests in internal/promises, each of which must fail.
	caughtBy []string
}

const history = "TestHistory$/single"

var mutants = []mutant{
	{"no fence", "internal/engine/store.lua", "local fenced = held[i]", "local fenced = true or held[i]", []string{
		history, "TestOvertakenLoadIsNotStored", "TestRefreshOutlivesItsCallerAndIsFenced", "TestRacingPuts", "TestFlushRevokes",
		"TestStoreThatArrivesAfterAWrite", "TestLoaderThatIsKilledOrPaused", "TestUnconfirmedStoreIsRefused",
	}},
	{"no epoch check", "internal/engine/versions.go", "if moved {", "if moved && false {", []string{history, "TestLoadThatAWriteOvertook.*/^ByEmail"}},
	{"any load is shared", "internal/engine/flight.go", "f.started > r.began", "true", []string{history, "TestLoadThatAWriteOvertook.*/^Get"}},
	{"epoch and tag in one trip", "internal/evictor/evictor.go", "if !e.Sender.Ordered() {", "if false {", []string{"TestEpochIsDeletedBeforeItsTag"}},
	{"lock is ignored", "internal/engine/claim.go", "case c.lease.Obtain.OK():", "case true:", []string{"TestLockIsAlsoTheDoubleCheck"}},
	{"nobody waits", "internal/engine/flight.go", "maxWaits = 2", "maxWaits = 0", []string{"TestStampedeLoadsOnce$", "TestOverlappingBatches"}},
	{"no renewal", "internal/lease/renewal.go", "again := renew()", "again := false", []string{"TestStampedeLoadsOnceWhen", "TestFlashSale.*/quorum_of_0"}},
	{"no release", "internal/engine/store.go", "f.cache.release(held)", "", []string{"TestOthersTakeOver.*/panics"}},
	{"cancellation waits for the origin", "internal/engine/fill.go", "if ctx.Done() != nil {", "if false {", []string{"TestOthersTakeOver.*/stuck"}},
	{"an unconfirmed store is dropped", "internal/engine/store.go", "f.cache.sender.Start(write)",
		"f.cache.sender.Start(write); f.cache.release(f.claims)", []string{"TestUnconfirmedStoreSpares", "TestUnconfirmedStoreHoldsUp"}},
	{"no wake-up", "internal/engine/wakeups.go", "w.cache.flights.wake(key)", "", []string{"TestWaitersAreWokenByPush"}},
	{"no targets after the call", "internal/engine/write.go", "w.Plan(&plan, returned)", "_ = returned", []string{"TestMissingRowIsLoadedOnce"}},
	{"no copy", "cached/call.go", "if c.read.spec.Copy == nil {", "if true {", []string{"TestCallersOwnTheirResults"}},
	{"eviction before the commit", "internal/engine/tx.go", "if tx.ended {", "if true {", []string{history, "TestTransactionReadsItsOwnWrites"}},
	{"backlog is not consulted", "internal/engine/lookup.go", "if r.cache.evictor.Pending(key) {", "if false {", []string{"TestWriterSkips"}},
	{"locks are resent", "internal/sender/call.go", "NoRetry() bool { return true }", "NoRetry() bool { return false }", []string{"TestLocksAndVersionsAreNever"}},
	{"slow read restores a local copy", "internal/engine/lookup.go", "r.began, addCapped", "r.cache.clock.Load(), addCapped", []string{"TestSlowReadDoesNotRestore"}},
	{"writes miss a filter under construction", "internal/bloom/add.lua", "ipairs(KEYS)", "ipairs({ KEYS[1] })", []string{"TestFilterAdmitsARowWrittenDuringItsBuild"}},
	{"refresh without its lock", "internal/engine/claim.go", "hex.EncodeToString([]byte(c.fence[len(c.fence)-8:]))", "hex.EncodeToString([]byte(r.cache.process))",
		[]string{"TestOneCallerInTheFleetRefreshes"}},
	{"locks in any order", "internal/engine/lock.go", "cmp.Compare(a.Key, b.Key)", "cmp.Compare(a.Wait, b.Wait)", []string{"TestOppositeTransfers"}},
	{"a process keeps its turn", "internal/mutex/mutex.go", "10 * time.Millisecond", "time.Hour", []string{"TestBusyProcess"}},
}

func main() {
	var failures error
	for _, m := range mutants {
		if len(os.Args) < 2 || strings.Contains(m.name, os.Args[1]) {
			failures = errors.Join(failures, m.check())
		}
	}
	if failures != nil {
		fmt.Fprintln(os.Stderr, failures)
		os.Exit(1)
	}
}

func (m mutant) check() error {
	dir, err := os.MkdirTemp("", "mutant")
	if err != nil {
		return err
	}
	defer func() { _ = os.RemoveAll(dir) }()
	binary, err := m.build(dir)
	if err != nil {
		return fmt.Errorf("%s: %w", m.name, err)
	}
	var survivals error
	for _, test := range m.caughtBy {
		out, _ := exec.Command(binary, "-test.run", test, "-test.timeout", "3m", "-test.failfast", "-history.ops", "500000").CombinedOutput()
		if bytes.Contains(out, []byte("--- FAIL")) {
			fmt.Printf("caught: %s, by %s\n", m.name, test)
		} else {
			survivals = errors.Join(survivals, fmt.Errorf("SURVIVED: %s, in %s\n%s", m.name, test, out))
		}
	}
	return survivals
}

func (m mutant) build(dir string) (binary string, err error) {
	path, err := filepath.Abs(filepath.Join("runtime", m.file))
	if err != nil {
		return "", err
	}
	source, err := os.ReadFile(path)
	if err != nil {
		return "", err
	}
	if n := strings.Count(string(source), m.old); n != 1 {
		return "", fmt.Errorf("%s has %q %d times, want once", m.file, m.old, n)
	}
	broken, overlay, binary := filepath.Join(dir, "broken"), filepath.Join(dir, "overlay.json"), filepath.Join(dir, "promises.test")
	replace, err := json.Marshal(map[string]map[string]string{"Replace": {path: broken}})
	err = errors.Join(err, os.WriteFile(overlay, replace, 0o600), os.WriteFile(broken, []byte(strings.Replace(string(source), m.old, m.with, 1)), 0o600))
	if err != nil {
		return "", err
	}
	if out, err := exec.Command("go", "test", "-c", "-vet=off", "-overlay", overlay, "-o", binary, "./internal/promises").CombinedOutput(); err != nil {
		return "", fmt.Errorf("%w\n%s", err, out)
	}
	return binary, nil
}
