package methodkey

import "testing"

// A stem is a stored format: a change strands what running builds have stored.
func TestStemIsPinned(t *testing.T) {
	if got, want := New("users.Users.GetByID", "example.com/users"), "users.Users.GetByID~ir2jm2"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestPackagesOfOneNameGetDifferentStems(t *testing.T) {
	if New("store.Repo.Get", "a/store") == New("store.Repo.Get", "b/store") {
		t.Error("the stems are equal")
	}
}
