package operating

import (
	"strings"
	"testing"

	"github.com/cachegen/cachegen/internal/redistest"
	"github.com/cachegen/cachegen/runtime"
)

var modes = []runtime.Mode{runtime.Off, runtime.Shadow, runtime.On}

func TestModeReachesEveryProcess(t *testing.T) {
	s := newService(t)
	setter, other := s.start(), s.start()
	for _, mode := range modes {
		check(t, setter.cache.SetMode(t.Context(), "", mode))
		for _, method := range []string{"Get", "Local", "Many", "Index"} {
			if got := setter.mode(method); got != mode {
				t.Errorf("%s is %q in the process that has set %s", method, got, mode)
			}
			other.awaitMode(method, mode)
		}
	}
}

func TestLaterSettingWins(t *testing.T) {
	p := newService(t).start(runtime.WithMode(runtime.Shadow))
	for _, step := range []struct {
		method string
		mode   runtime.Mode
		want   string // of Get, of its batch, and of another method
	}{
		{"operating.Docs.Many", runtime.Off, "shadow off shadow"},
		{"operating.Docs.Tagged", runtime.On, "shadow off on"},
		{"", runtime.On, "on on on"},
		{"operating.Docs.Get", runtime.Off, "off off on"},
		{"", runtime.Shadow, "shadow shadow shadow"},
	} {
		check(t, p.cache.SetMode(t.Context(), step.method, step.mode))
		if got := string(p.mode("Get") + " " + p.mode("Many") + " " + p.mode("Tagged")); got != step.want {
			t.Errorf("after %q was set %s, the modes are %s, want %s", step.method, step.mode, got, step.want)
		}
	}
}

func TestModeOutlastsARestartOfRedis(t *testing.T) {
	s := newService(t)
	survivor := s.start()
	check(t, survivor.cache.SetMode(t.Context(), "", runtime.Shadow))
	check(t, survivor.cache.SetMode(t.Context(), "operating.Docs.Get", runtime.Off))
	s.server.Kill()
	s.server.Restart()

	newcomer := s.start()
	for _, p := range []process{newcomer, survivor} {
		p.awaitMode("Get", runtime.Off)
		p.awaitMode("Tagged", runtime.Shadow)
	}
}

func TestSnapshotDoesNotBringBackAnOldMode(t *testing.T) {
	s := newService(t)
	survivor := s.start()
	check(t, survivor.cache.SetMode(t.Context(), "", runtime.Shadow))
	s.server.Do("save")
	check(t, survivor.cache.SetMode(t.Context(), "", runtime.Off))
	s.server.Kill()
	s.server.Restart()
	s.start().awaitMode("Get", runtime.Off)
}

func TestBadSettingsChangeNothing(t *testing.T) {
	s := newService(t)
	p := s.start()
	for method, mode := range map[string]runtime.Mode{
		"operating.Docs.Gte": runtime.Off, "Get": runtime.Off, "operating.Docs.Save": runtime.Off, "": "of",
	} {
		if err := p.cache.SetMode(t.Context(), method, mode); err == nil || !strings.Contains(err.Error(), method) {
			t.Errorf("SetMode(%q, %q): %v", method, mode, err)
		}
	}
	if _, err := runtime.New(redistest.Connect(t, s.server.Addr), "docs", runtime.WithMode("of")); err == nil {
		t.Error("WithMode took a mode that does not exist")
	}
	for _, field := range s.server.Do("hkeys", "docs:{docs:~fleet}~state").([]any) {
		if strings.HasPrefix(field.(string), "mode:") {
			t.Errorf("Redis has the setting %s", field)
		}
	}
}

func TestWritesEvictInEveryMode(t *testing.T) {
	s := newService(t)
	reader := s.start()
	for _, mode := range modes {
		writer, text := s.start(runtime.WithMode(mode)), "written while "+string(mode)
		for method := range Getters(reader) {
			reader.read(method, 1)
		}
		check(t, writer.Save(t.Context(), 1, text))
		for method := range Getters(reader) {
			if got, _ := reader.read(method, 1); got != text {
				t.Errorf("%s is %q, want %q", method, got, text)
			}
		}
		check(t, writer.Put(t.Context(), 1, text+" by a put"))
		if got, _ := reader.read("Get", 1); got != text+" by a put" {
			t.Errorf("Get is %q after a put while %s", got, mode)
		}
	}
}

func TestOffStoresNothing(t *testing.T) {
	p := newService(t).start(runtime.WithMode(runtime.Off))
	for method := range Getters(p) {
		p.expect(method, 1, original, 1)
		p.expect(method, 1, original, 1)
	}
	check(t, p.Put(t.Context(), 1, "new"))
	if keys := p.server.Do("keys", "docs:operating*~??????:*").([]any); len(keys) > 0 {
		t.Errorf("Redis has %q", keys)
	}
}
