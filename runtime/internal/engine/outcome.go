package engine

import (
	"context"
	"database/sql/driver"
	"errors"
	"io"
	"net"
	"slices"
	"strings"

	"github.com/cachegen/cachegen/runtime/internal/fleet"
)

// outcomeOf judges a write, or a transaction, that has returned.
func outcomeOf(ctx context.Context, err error) fleet.Outcome {
	switch {
	case err == nil:
		return fleet.Succeeded
	case hasEnded(ctx) || isUncertain(err):
		return fleet.Unsettled
	}
	return fleet.Refused
}

// lostAnswers are what drivers say when the database's answer did not arrive. Many give no type to
// test for, and repositories often keep only an error's text.
var lostAnswers = []string{
	"context canceled", "deadline exceeded", "i/o timeout", "unexpected EOF", ": EOF", "broken pipe",
	"connection reset", "connection was closed", "connection is already closed", "conn closed",
	"bad connection", "invalid connection", "closed network connection", "terminating connection",
	"Lost connection", "server has gone away", "code = Unavailable", "code = DeadlineExceeded", "code = Canceled",
	// The statement ran, but what it returned did not fit the Go values.
	"can't scan into dest", "Scan error on column",
}

// isUncertain reports whether an error leaves open what the database has done.
func isUncertain(err error) bool {
	if err == nil {
		return false
	}
	if _, ofNetwork := errors.AsType[net.Error](err); ofNetwork {
		return true
	}
	for _, lost := range []error{context.Canceled, io.EOF, io.ErrUnexpectedEOF, driver.ErrBadConn} {
		if errors.Is(err, lost) {
			return true
		}
	}
	var sqlErr interface{ SQLState() string }
	if errors.As(err, &sqlErr) {
		// The classes of broken connections and of shutdowns, and "statement completion unknown".
		state := sqlErr.SQLState()
		return strings.HasPrefix(state, "08") || strings.HasPrefix(state, "57P") || state == "40003"
	}
	text := err.Error()
	return slices.ContainsFunc(lostAnswers, func(lost string) bool { return strings.Contains(text, lost) })
}
