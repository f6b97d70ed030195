package guard

import (
	"context"
	"database/sql"
	"errors"
	"log/slog"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/cachegen/cachegen/internal/redistest"
	"github.com/cachegen/cachegen/runtime"
)

// patience is for what must happen soon, on a machine that may be busy.
const patience = 20 * time.Second

// queries is the part of an origin that differs between the tests.
type queries interface {
	read(ctx context.Context, id int64) (string, error)
	exec(ctx context.Context, statement string, id int64, text string) error
}

const (
	selectText = "SELECT text FROM notes WHERE id = $1"
	updateText = "UPDATE notes SET text = $2 WHERE id = $1"
	insertNote = "INSERT INTO notes (id, text) VALUES ($1, $2)"
)

// origin implements Notes and Plain.
type origin struct{ queries }

func (o origin) Get(ctx context.Context, id int64) (*Note, error) {
	text, err := o.read(ctx, id)
	if err != nil {
		return nil, err
	}
	return &Note{id, text}, nil
}

func (o origin) Many(ctx context.Context, ids []int64) ([]*Note, error) {
	var notes []*Note
	for _, id := range ids {
		note, err := o.Get(ctx, id)
		if err == nil {
			notes = append(notes, note)
		} else if !errors.Is(err, sql.ErrNoRows) {
			return nil, err
		}
	}
	return notes, nil
}

func (o origin) Kept(ctx context.Context, id int64) (*Note, error)    { return o.Get(ctx, id) }
func (o origin) Visible(ctx context.Context, id int64) (*Note, error) { return o.Get(ctx, id) }
func (o origin) Logged(ctx context.Context, id int64) (*Note, error)  { return o.Get(ctx, id) }
func (o origin) Trusted(ctx context.Context, id int64) (*Note, error) { return o.Get(ctx, id) }
func (o origin) Text(id int64) (string, error)                        { return o.read(context.Background(), id) }
func (o origin) SetText(id int64, text string) error                  { return o.Set(context.Background(), id, text) }

func (o origin) Set(ctx context.Context, id int64, text string) error {
	return o.exec(ctx, updateText, id, text)
}

func (o origin) Insert(ctx context.Context, id int64, text string) (*Note, error) {
	if err := o.exec(ctx, insertNote, id, text); err != nil {
		return nil, err
	}
	return &Note{id, text}, nil
}

func (origin) Edit(ctx context.Context, _ int64, work Work) error { return work.Do(ctx) }

func (origin) EditBriefly(ctx context.Context, _ int64, work Work) error { return work.Do(ctx) }

// answer is an origin that computes its rows. Its writes do nothing.
type answer func(ctx context.Context) (string, error)

func (a answer) read(ctx context.Context, _ int64) (string, error) { return a(ctx) }
func (answer) exec(context.Context, string, int64, string) error   { return nil }

// service stands for one process.
type service struct {
	cache *runtime.Cache

	mu  sync.Mutex
	log strings.Builder
}

func newService(t *testing.T, redisAddr string) *service {
	s := &service{}
	s.cache = must(runtime.New(redistest.Connect(t, redisAddr), "t",
		runtime.WithTimeout(patience), runtime.WithLogger(slog.New(slog.NewTextHandler(s, nil)))))
	t.Cleanup(func() { check(t, s.cache.Close()) })
	return s
}

func (s *service) wrap(q queries) Notes { return NewCachedNotes(origin{q}, s.cache) }

// Write takes the cache's log.
func (s *service) Write(p []byte) (int, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.log.Write(p)
}

// logged returns the lines of the log that have the text.
func (s *service) logged(text string) (lines []string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for line := range strings.Lines(s.log.String()) {
		if strings.Contains(line, text) {
			lines = append(lines, line)
		}
	}
	return lines
}

func (s *service) hits(method string) uint64 {
	stats := s.cache.Stats().Methods["guard."+method]
	return stats.Hits + stats.LocalHits
}

// getter reads a note through one method.
type getter func(Notes, context.Context, int64) (*Note, error)

// text returns note 1's text, or the error's.
func (get getter) text(ctx context.Context, notes Notes) string {
	note, err := get(notes, ctx, 1)
	if err != nil {
		return err.Error()
	}
	return note.Text
}

func (get getter) want(ctx context.Context, t *testing.T, notes Notes, want string) {
	t.Helper()
	if got := get.text(ctx, notes); got != want {
		t.Fatalf("read %q, want %q", got, want)
	}
}

var (
	get     = getter(Notes.Get)
	getters = map[string]getter{
		"Get":  get,
		"Kept": Notes.Kept,
		"Many": func(notes Notes, ctx context.Context, id int64) (*Note, error) {
			found, err := notes.Many(ctx, []int64{id})
			if err != nil {
				return nil, err
			}
			if len(found) == 0 {
				return nil, sql.ErrNoRows
			}
			return found[0], nil
		},
	}
)

func as(ctx context.Context, name string) context.Context {
	return context.WithValue(ctx, viewerKey{}, viewer{name})
}

func eventually(t *testing.T, what string, done func() bool) {
	t.Helper()
	redistest.Eventually(t, patience, what, done)
}

func await[T any](t *testing.T, ch <-chan T) (value T) {
	t.Helper()
	select {
	case value = <-ch:
	case <-time.After(patience):
		t.Fatal("timed out")
	}
	return value
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
