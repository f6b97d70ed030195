package keys

import (
	"strings"
	"testing"
)

// The layout is a stored format: a change here strands what running builds have stored, and their evictions miss the
// new keys.
func TestLayoutIsPinned(t *testing.T) {
	space, _ := NewSpace("shop")
	method, args := Method("users.Users.GetByID~ir2jm2"), []byte(":42")
	entry := func(scope Scope, args []byte, secret bool) string {
		return string(space.AppendEntry(nil, method, scope, args, secret))
	}
	for _, c := range []struct {
		got, want string
		swept     bool
	}{
		{entry("", args, false), "shop:users.Users.GetByID~ir2jm2:42", true},
		{entry("", nil, false), "shop:users.Users.GetByID~ir2jm2", true},
		{entry(NewScope("a:{b}"), args, false), "shop:users.Users.GetByID~ir2jm2@a%3A%7Bb%7D:42", true},
		{entry(NewScope(strings.Repeat("t", 65)), args, false), "shop:users.Users.GetByID~ir2jm2@=6P2g7vWR0ava8QXkbZG3ffVJ:42", true},
		{entry("", args, true), "shop:users.Users.GetByID~ir2jm2#U3CH5IG3ETP4x1b7xZEWV5d9", true},
		{entry("", []byte(":"+strings.Repeat("x", 128)), false), "shop:users.Users.GetByID~ir2jm2#3vNVAQJFnGbd-tRY893-Reah", true},
		{space.Tag("user", NewScope("acme"), args), "shop:user~tag@acme#U3CH5IG3ETP4x1b7", true},
		{space.Epoch("user", ""), "shop:user~epoch", true},
		{space.Group(method, ""), "shop:users.Users.GetByID~ir2jm2~all", true},
		{space.Bloom(method, ""), "shop:users.Users.GetByID~ir2jm2~bloom", true},
		{space.Lock("stock", "", args), "shop:stock~lock#U3CH5IG3ETP4x1b7", false},
		{space.NextFilter(space.Bloom(method, "")), "shop:{shop:users.Users.GetByID~ir2jm2~bloom}~next", true},
		{space.Evicted(space.Epoch("user", "")), "shop:{shop:user~epoch}~evicted", false},
		{space.Fleet("journal"), "shop:{shop:~fleet}~journal", false},
		{space.Waiters(entry("", args, false)), "shop:{shop:users.Users.GetByID~ir2jm2:42}~waiters", false},
	} {
		if c.got != c.want || space.Select()[0].Has(c.got) != c.swept {
			t.Errorf("got %q (swept: %v), want %q", c.got, space.Select()[0].Has(c.got), c.want)
		}
	}
}
