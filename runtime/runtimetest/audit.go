package runtimetest

import (
	"fmt"
	"sync"
	"testing"

	"github.com/cachegen/cachegen/runtime"
	"github.com/cachegen/cachegen/runtime/internal/engine"
	"github.com/cachegen/cachegen/runtime/observe"
	"github.com/cachegen/cachegen/runtime/runtimetest/internal/audit"
)

// Audit fails the test for each read that one of its writes leaves stale, even a read that the test
// never makes, and for calls that have one key and different answers. At the end it logs what it could
// not check.
//
// Before and after each write it calls the cached reads of the origin, with arguments that it makes up
// from those seen so far. It also checks every hit. So it is not for mocks, or for a test that counts
// the origin's calls.
//
// Skip names methods to leave out, as "Player" or "League.Player": reads that are meant to be stale
// until they expire, that depend on the clock, or that have side effects.
func Audit(t testing.TB, skip ...string) runtime.Option {
	suite := audit.NewSuite(skip)
	t.Cleanup(func() {
		if unchecked := suite.Unchecked(); unchecked != "" {
			t.Log(unchecked)
		}
	})
	return auditOption(suite, failureOf(t), t.Cleanup)
}

func failureOf(t testing.TB) func(string) {
	return func(message string) { t.Errorf("%s", message) }
}

func auditOption(suite *audit.Suite, fail func(string), atEnd func(func())) runtime.Option {
	checkHits := runtime.WithAudit(1, func(m observe.Mismatch) {
		if suite.WantsHit(m.Method) {
			fail(fmt.Sprintf("cachegen: %s served an entry that differs from its origin's answer; "+
				"a write does not evict %s", m.Method, m.Key))
		}
	})
	return func(c *engine.Config) error {
		auditor := suite.NewAuditor(fail)
		atEnd(auditor.Finish)
		c.Auditor = auditor
		return checkHits(c)
	}
}

// Suite is the audit for all the tests of a package, from TestMain. It reports each finding once, and
// lists only what none of the tests has checked.
type Suite struct {
	audit *audit.Suite

	mu       sync.Mutex
	findings []string
	cleanups []func()
}

// NewSuite returns a suite that leaves out the named methods, as [Audit] does.
func NewSuite(skip ...string) *Suite { return &Suite{audit: audit.NewSuite(skip)} }

// Audit is the option for a cache of the suite. Its findings fail t. With a nil t, as in TestMain,
// [Suite.Run] reports them.
func (s *Suite) Audit(t testing.TB) runtime.Option {
	if t == nil {
		return auditOption(s.audit, s.fail, s.cleanup)
	}
	return auditOption(s.audit, failureOf(t), t.Cleanup)
}

// New returns an empty, audited cache for a store that all the tests share. [Suite.Run] closes it.
func (s *Suite) New(options ...runtime.Option) (*runtime.Cache, error) {
	cache, stop, err := start(s.fail, append([]runtime.Option{s.Audit(nil)}, options...))
	if err != nil {
		return nil, err
	}
	s.cleanup(func() {
		if err := stop(); err != nil {
			s.fail(err.Error())
		}
	})
	return cache, nil
}

// Run runs the tests of m, which is a *testing.M, and prints the findings and what was not checked.
// It returns the code for os.Exit, which is not zero if there are findings.
func (s *Suite) Run(m interface{ Run() int }) int {
	code := m.Run()
	s.mu.Lock()
	cleanups := s.cleanups
	s.cleanups = nil
	s.mu.Unlock()
	for _, cleanup := range cleanups {
		cleanup()
	}

	s.mu.Lock()
	defer s.mu.Unlock()
	for _, finding := range s.findings {
		fmt.Println(finding)
		code = max(code, 1)
	}
	if unchecked := s.audit.Unchecked(); unchecked != "" {
		fmt.Println(unchecked)
	}
	return code
}

func (s *Suite) fail(message string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.findings = append(s.findings, message)
}

func (s *Suite) cleanup(f func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.cleanups = append(s.cleanups, f)
}
