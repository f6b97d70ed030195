package operating

import (
	"context"
	"log/slog"
	"testing"
	"time"

	"github.com/cachegen/cachegen/internal/redistest"
	"github.com/cachegen/cachegen/runtime"
	"github.com/cachegen/cachegen/runtime/observe"
)

const (
	rows     = 20
	original = "the original text"
	// patience bounds every wait. It is long, so that a busy machine fails no test.
	patience = 20 * time.Second
)

// service is one database and one Redis.
type service struct {
	t      *testing.T
	server *redistest.Server
	origin *Origin
}

func newService(t *testing.T) *service {
	t.Parallel()
	return &service{t: t, server: redistest.Start(t), origin: NewOrigin(rows, original)}
}

// process has a cache and a client of its own.
type process struct {
	*CachedDocs
	*service
	cache *runtime.Cache
}

func (s *service) start(options ...runtime.Option) process {
	return s.startAt(s.server.Addr, options...)
}

func (s *service) startAt(addr string, options ...runtime.Option) process {
	quiet := []runtime.Option{runtime.WithTimeout(patience), runtime.WithLogger(slog.New(slog.DiscardHandler))}
	cache, err := runtime.New(redistest.Connect(s.t, addr), "docs", append(quiet, options...)...)
	check(s.t, err)
	s.t.Cleanup(func() { _ = cache.Close() })
	return process{NewCachedDocs(s.origin, cache), s, cache}
}

func (p process) stats(method string) observe.MethodStats {
	return p.cache.Stats().Methods["operating.Docs."+method]
}

// read returns the row's text or else the error's, and how often the origin was called.
func (p process) read(method string, id int64) (text string, loads int64) {
	before := p.origin.Loads.Load()
	doc, err := Getters(p.CachedDocs)[method](context.Background(), id)
	if loads = p.origin.Loads.Load() - before; err != nil {
		return err.Error(), loads
	}
	return doc.Text, loads
}

func (p process) expect(method string, id int64, wantText string, wantLoads int64) {
	p.t.Helper()
	if text, loads := p.read(method, id); text != wantText || loads != wantLoads {
		p.t.Errorf("%s(%d) is %q after %d loads, want %q after %d", method, id, text, loads, wantText, wantLoads)
	}
}

// mode finds a method's mode from what a read of it counts. It is "" while Redis is unavailable.
func (p process) mode(method string) runtime.Mode {
	p.read(method, 1)
	before := p.stats(method)
	p.read(method, 1)
	switch after := p.stats(method); {
	case after.Reasons[observe.SwitchedOff] > before.Reasons[observe.SwitchedOff]:
		return runtime.Off
	case after.ShadowHits > before.ShadowHits:
		return runtime.Shadow
	case after.Hits+after.LocalHits > before.Hits+before.LocalHits:
		return runtime.On
	}
	return ""
}

func (p process) awaitMode(method string, want runtime.Mode) {
	p.t.Helper()
	redistest.Eventually(p.t, patience, method+" to be "+string(want), func() bool { return p.mode(method) == want })
}

// holdLoad starts a read, and returns once it is in the origin. It stays there until release.
func (p process) holdLoad(method string, id int64) (release func()) {
	entered, released, done := make(chan struct{}), make(chan struct{}), make(chan struct{})
	p.origin.OnLoad(func(context.Context) error {
		p.origin.OnLoad(nil)
		close(entered)
		<-released
		return nil
	})
	go func() {
		defer close(done)
		p.read(method, id)
	}()
	<-entered
	return func() {
		close(released)
		<-done
	}
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
