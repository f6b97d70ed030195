package operating

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/cachegen/cachegen/internal/redistest"
	"github.com/cachegen/cachegen/runtime"
	"github.com/cachegen/cachegen/runtime/observe"
)

var oldKey, newKey = bytes.Repeat([]byte{1}, 16), bytes.Repeat([]byte{2}, 32)

// holds reports whether text is anywhere in Redis, in a key or a value of any type.
func (s *service) holds(text string) bool {
	s.server.Do("config", "set", "rdbcompression", "no")
	s.server.Do("save")
	dir := fmt.Sprint(s.server.Do("config", "get", "dir").(map[any]any)["dir"])
	dump, err := os.ReadFile(filepath.Join(dir, "dump.rdb"))
	check(s.t, err)
	return bytes.Contains(dump, []byte(text))
}

func TestEncryptionLeavesNothingInTheClear(t *testing.T) {
	s := newService(t)
	writer, reader := s.start(runtime.WithEncryption(newKey)), s.start(runtime.WithEncryption(newKey))
	check(t, writer.Put(t.Context(), 3, original))
	reader.expect("Get", 3, original, 0)
	for _, method := range []string{"Get", "Tagged", "Found", "Grouped", "Local", "Index"} {
		writer.expect(method, 1, original, 1)
		reader.expect(method, 1, original, 0)
		writer.expect(method, 99, ErrMissing.Error(), 1)
		reader.expect(method, 99, ErrMissing.Error(), 0)
	}
	if s.holds(original) {
		t.Error("Redis has a row in the clear")
	}
	s.start().read("Get", 5)
	if !s.holds(original) {
		t.Error("the search does not find a row that is in the clear")
	}
}

func TestEncryptedStaleEntryIsRefreshed(t *testing.T) {
	p := newService(t).start(runtime.WithEncryption(newKey))
	p.read("Stale", 1)
	check(t, p.origin.Save(t.Context(), 1, "changed"))
	time.Sleep(3 * time.Millisecond) // past its ttl
	redistest.Eventually(t, patience, "the refresh", func() bool {
		text, _ := p.read("Stale", 1)
		return text == "changed"
	})
	if stats := p.stats("Stale"); stats.Misses != 1 || p.holds("changed") {
		t.Errorf("the refresh was a miss, or is in the clear: %+v", stats)
	}
}

func TestKeyRotation(t *testing.T) {
	s := newService(t)
	before, prepared := s.start(runtime.WithEncryption(oldKey)), s.start(runtime.WithEncryption(oldKey, newKey))
	rotated, after := s.start(runtime.WithEncryption(newKey, oldKey)), s.start(runtime.WithEncryption(newKey))

	// Each step of the rotation shares its entries with the next, in both directions.
	steps, id := []process{before, prepared, rotated, after}, int64(0)
	for i := range steps[1:] {
		for _, pair := range [][2]process{{steps[i], steps[i+1]}, {steps[i+1], steps[i]}} {
			id++
			pair[0].expect("Get", id, original, 1)
			pair[1].expect("Get", id, original, 0)
		}
	}

	// An entry under a retired key is a miss, and is replaced.
	after.expect("Get", 1, original, 1)
	after.expect("Get", 1, original, 0)
	if got := after.stats("Get").Reasons[observe.Unreadable]; got != 1 {
		t.Errorf("%d misses were unreadable, want 1", got)
	}
}

func TestOnlyIntactSealedEntriesAreServed(t *testing.T) {
	s := newService(t)
	sealed, plain := s.start(runtime.WithEncryption(newKey)), s.start()
	check(t, s.origin.Save(t.Context(), 2, "the second"))
	plain.expect("Get", 1, original, 1)
	sealed.expect("Get", 1, original, 1)
	first := s.server.Do("keys", "docs:operating.Docs.Get~*:1").([]any)[0].(string)

	s.server.Do("copy", first, strings.TrimSuffix(first, "1")+"2")
	sealed.expect("Get", 2, "the second", 1)
	s.server.Do("append", first, "x")
	sealed.expect("Get", 1, original, 1)
	plain.expect("Get", 1, original, 1)
}

func TestBadKeysAreRefused(t *testing.T) {
	client := redistest.Client(t)
	for _, keys := range [][][]byte{{}, {nil}, {newKey, []byte("hunter2")}} {
		_, err := runtime.New(client, "docs", runtime.WithEncryption(keys...))
		if err == nil || !strings.Contains(err.Error(), "WithEncryption needs") ||
			strings.Contains(err.Error(), "hunter2") {
			t.Errorf("keys %q: %v", keys, err)
		}
	}
}
