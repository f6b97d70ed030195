package shop

import (
	"context"
	"database/sql"
	"errors"
	"iter"
	"log/slog"
	"os"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/cachegen/cachegen/internal/redistest"
	"github.com/cachegen/cachegen/runtime"
	"github.com/cachegen/cachegen/testdata/golden/rig"
)

type userStore struct {
	rig.Calls
	rows []User
}

func (s *userStore) find(match func(User) bool) (*User, error) {
	if i := slices.IndexFunc(s.rows, match); i >= 0 {
		row := s.rows[i]
		return &row, nil
	}
	return nil, sql.ErrNoRows
}

func (s *userStore) GetByID(_ context.Context, id int64) (*User, error) {
	s.Note("GetByID", id)
	return s.find(func(u User) bool { return u.ID == id })
}

func (s *userStore) GetByEmail(_ context.Context, email string) (*User, error) {
	s.Note("GetByEmail", email)
	return s.find(func(u User) bool { return strings.EqualFold(u.Email, email) })
}

func (s *userStore) GetMany(_ context.Context, ids []int64) (found []*User, _ error) {
	s.Note("GetMany", ids)
	for _, row := range s.rows {
		if slices.Contains(ids, row.ID) {
			found = append(found, &row)
		}
	}
	return found, nil
}

func (s *userStore) ListByOrg(_ context.Context, orgID int64, page Page) ([]User, int, error) {
	s.Note("ListByOrg", orgID, page)
	return slices.Clone(s.rows), len(s.rows), nil
}

func (s *userStore) IDByEmail(_ context.Context, email string) (int64, error) {
	s.Note("IDByEmail", email)
	u, err := s.find(func(u User) bool { return u.Email == email })
	if err != nil {
		return 0, err
	}
	return u.ID, nil
}

func (s *userStore) AllEmails(context.Context) iter.Seq2[string, error] {
	return func(yield func(string, error) bool) { yield("ada@example.com", nil) }
}

func (s *userStore) Save(_ context.Context, u *User) error {
	if u == nil {
		return errors.New("no user")
	}
	if u.ID == 0 {
		u.ID = int64(len(s.rows) + 1)
		s.rows = append(s.rows, User{})
	}
	s.rows[u.ID-1] = *u
	return nil
}

func (s *userStore) Rename(_ context.Context, id int64, email string) (*User, error) {
	s.rows[id-1].Email = email
	return s.find(func(u User) bool { return u.ID == id })
}

func (s *userStore) Delete(_ context.Context, ids ...int64) error {
	s.rows = slices.DeleteFunc(s.rows, func(u User) bool { return slices.Contains(ids, u.ID) })
	return nil
}

func (s *userStore) InTx(_ context.Context, fn func(Users) error) error { return fn(s) }

// These two hand over a context that knows nothing of the caller's.
func (s *userStore) InContextTx(_ context.Context, fn func(context.Context) error) error {
	return fn(context.Background())
}

func (s *userStore) InBothTx(_ context.Context, fn func(context.Context, Users) error) error {
	return fn(context.Background(), s)
}

var ada = User{ID: 1, OrgID: 7, Email: "ada@example.com", Roles: []string{"admin"}}

func newUsers(t *testing.T) (*CachedUsers, *userStore) {
	store := &userStore{rows: []User{ada}}
	return NewCachedUsers(store, rig.Cache(t)), store
}

func TestReadsAreCachedUntilAWriteEvictsThem(t *testing.T) {
	users, store := newUsers(t)
	ctx := t.Context()
	read := func(want User, email string) {
		t.Helper()
		rig.Equal(t, rig.Must(users.GetByID(ctx, 1)), &want)
		rig.Equal(t, rig.Must(users.GetByEmail(ctx, email)), &want)
		list, total, err := users.ListByOrg(ctx, 7, Page{Limit: 10})
		rig.Equal(t, []any{list, total, err}, []any{[]User{want}, 1, nil})
	}
	loads := []string{"GetByID 1", "GetByEmail ada@example.com", "ListByOrg 7 {0 10}"}
	read(ada, "ada@example.com")
	read(ada, "ADA@example.com")
	store.Expect(t, loads...)

	moved := ada
	moved.OrgID = 8
	rig.Equal(t, users.Save(ctx, &moved), nil)
	read(moved, "ada@example.com")
	store.Expect(t, loads...)

	rig.Equal(t, users.EvictTagUser(ctx, 1), nil)
	read(moved, "ada@example.com")
	store.Expect(t, loads[:2]...)

	rig.Equal(t, users.EvictListByOrg(ctx, 7, Page{Limit: 10}), nil)
	rig.Equal(t, users.EvictGetMany(ctx, []int64{1}), nil)
	read(moved, "ada@example.com")
	store.Expect(t, loads[0], loads[2])

	rig.Equal(t, users.Delete(ctx, 5, 1), nil)
	_, err := users.GetByEmail(ctx, ada.Email)
	rig.Equal(t, err, sql.ErrNoRows)
}

func TestConditionSkipsTheCache(t *testing.T) {
	users, store := newUsers(t)
	for range 2 {
		_, _, err := users.ListByOrg(t.Context(), 7, Page{Limit: 101})
		rig.Equal(t, err, nil)
		store.Expect(t, "ListByOrg 7 {0 101}")
	}
}

func TestMissingRowIsFoundOnceCreateSetsItsID(t *testing.T) {
	users, store := newUsers(t)
	for range 2 {
		_, err := users.GetByID(t.Context(), 2)
		rig.Equal(t, err, sql.ErrNoRows)
	}
	store.Expect(t, "GetByID 2")
	rig.Equal(t, users.Save(t.Context(), &User{Email: "bo@example.com"}), nil)
	rig.Equal(t, rig.Must(users.GetByID(t.Context(), 2)).Email, "bo@example.com")
	rig.Equal(t, users.Save(t.Context(), nil).Error(), "no user")
}

func TestBatchSharesEntriesWithItsGetter(t *testing.T) {
	users, store := newUsers(t)
	bo := User{ID: 2}
	store.rows = append(store.rows, bo)
	rig.Must(users.GetByID(t.Context(), 1))
	for range 2 {
		rig.Equal(t, rig.Must(users.GetMany(t.Context(), []int64{2, 9, 1, 2})), []*User{&bo, &ada})
	}
	rig.Equal(t, rig.Must(users.GetByID(t.Context(), 2)), &bo)
	store.Expect(t, "GetByID 1", "GetMany [2 9]")
}

func TestPutRefillsTheEntry(t *testing.T) {
	users, store := newUsers(t)
	rig.Must(users.Rename(t.Context(), 1, "new@example.com"))
	store.Expect(t, "GetByID 1")
	rig.Equal(t, rig.Must(users.GetByID(t.Context(), 1)).Email, "new@example.com")
	store.Expect(t)
}

func TestBloomFilterRefusesOnlyUnknownKeys(t *testing.T) {
	users, store := newUsers(t)
	ctx := t.Context()
	rig.Equal(t, users.RebuildBloomIDByEmail(ctx), nil)
	_, err := users.IDByEmail(ctx, "bo@example.com")
	rig.Equal(t, err, sql.ErrNoRows)
	store.Expect(t)
	rig.Equal(t, users.Save(ctx, &User{Email: "bo@example.com"}), nil)
	rig.Equal(t, rig.Must(users.IDByEmail(ctx, "bo@example.com")), 2)
	rig.Equal(t, rig.Must(users.IDByEmail(ctx, ada.Email)), 1)
}

func TestTransactionReadsItsWritesAndEvictsAtTheEnd(t *testing.T) {
	type body = func(context.Context, Users) error
	outside := context.Background()
	for name, run := range map[string]func(Users, body) error{
		"interface": func(u Users, fn body) error {
			return u.InTx(outside, func(tx Users) error { return fn(outside, tx) })
		},
		"context": func(u Users, fn body) error {
			return u.InContextTx(outside, func(ctx context.Context) error { return fn(ctx, u) })
		},
		"interface of both": func(u Users, fn body) error {
			return u.InBothTx(outside, func(_ context.Context, tx Users) error { return fn(outside, tx) })
		},
		"context of both": func(u Users, fn body) error {
			return u.InBothTx(outside, func(ctx context.Context, _ Users) error { return fn(ctx, u) })
		},
	} {
		t.Run(name, func(t *testing.T) {
			users, _ := newUsers(t)
			org := func(ctx context.Context, u Users) int64 { return rig.Must(u.GetByID(ctx, 1)).OrgID }
			rig.Equal(t, org(outside, users), 7)
			rig.Equal(t, run(users, func(ctx context.Context, tx Users) error {
				err := tx.Save(ctx, &User{ID: 1, OrgID: 8})
				rig.Equal(t, org(ctx, tx), 8)
				rig.Equal(t, org(outside, users), 7)
				return err
			}), nil)
			rig.Equal(t, org(outside, users), 8)
		})
	}
}

type stockStore struct {
	Stock
	rig.Calls
	left atomic.Int64
}

func (s *stockStore) Count(ctx context.Context, sku string, _ *slog.Logger) (int, error) {
	s.Note("Count", ctx.Value(tenantKey{}), sku)
	if sku == "gone" {
		return 0, &MissingError{SKU: sku}
	}
	return int(s.left.Load()), nil
}

func (s *stockStore) Counts(_ context.Context, site int, skus ...string) (map[string]int, error) {
	s.Note("Counts", site, skus)
	return map[string]int{"tea": site}, nil
}

func (s *stockStore) Price(_ context.Context, sku string) (Price, error) {
	s.Note("Price", sku)
	return newPrice(250), nil
}

// Sell loses updates unless calls are serialised.
func (s *stockStore) Sell(ctx context.Context, _ int, _ string) (int, error) {
	left := s.left.Load() - 1
	time.Sleep(time.Millisecond)
	s.left.Store(left)
	return int(left), ctx.Err()
}

func as(tenant string) context.Context {
	return context.WithValue(context.Background(), tenantKey{}, tenant)
}

func TestScopeKeepsTenantsApart(t *testing.T) {
	store := &stockStore{}
	stock := NewCachedStock(store, rig.Cache(t))
	read := func() {
		rig.Must(stock.Count(as("a"), "tea", nil))
		rig.Must(stock.Count(as("b"), "tea", slog.Default()))
		rig.Equal(t, rig.Must(stock.Counts(as("a"), 3, "tea", "jam")), map[string]int{"tea": 3})
	}
	read()
	store.Expect(t, "Count a tea", "Count b tea", "Counts 3 [tea jam]")
	rig.Must(stock.Sell(as("a"), 1, "tea"))
	read()
	store.Expect(t, "Count a tea", "Counts 3 [tea]")

	_, err := stock.Count(t.Context(), "tea", nil)
	rig.Equal(t, err, errNoTenant)
	_, err = stock.Sell(t.Context(), 1, "tea")
	rig.Equal(t, err, errNoTenant)
}

func TestRebuiltErrorAndCustomCodec(t *testing.T) {
	store := &stockStore{}
	stock := NewCachedStock(store, rig.Cache(t))
	for range 2 {
		_, err := stock.Count(as("a"), "gone", nil)
		missing, _ := errors.AsType[*MissingError](err)
		rig.Equal(t, missing, &MissingError{SKU: "gone"})
		rig.Equal(t, rig.Must(stock.Price(as("a"), "tea")).Format(), "250¢")
	}
	store.Expect(t, "Count a gone", "Price tea")
}

func TestLockSerialisesWrites(t *testing.T) {
	store := &stockStore{}
	store.left.Store(20)
	stock := NewCachedStock(store, rig.Cache(t))
	var buyers sync.WaitGroup
	for site := range 20 {
		buyers.Go(func() { rig.Must(stock.Sell(as("a"), site, "tea")) })
	}
	buyers.Wait()
	rig.Equal(t, store.left.Load(), 0)
}

func TestExplainShowsTheKeyThatIsInRedis(t *testing.T) {
	client := redistest.Client(t)
	cache := rig.Must(runtime.New(client, "ns", runtime.WithTimeout(10*time.Second)))
	rig.Must(NewCachedStock(&stockStore{}, cache).Price(as("acme"), "tea"))
	rig.Equal(t, cache.Close(), nil)

	stored := rig.Must(client.Keys(t.Context(), "ns:*:tea").Result())
	report := string(rig.Must(os.ReadFile("../../explain/shop.txt")))
	filled := strings.NewReplacer("<namespace>", "ns", "<scope>", "acme", "<sku string>", "tea").Replace(report)
	if len(stored) != 1 || !slices.Contains(strings.Fields(filled), stored[0]) {
		t.Errorf("Redis has %q, which explain does not show", stored)
	}
}
