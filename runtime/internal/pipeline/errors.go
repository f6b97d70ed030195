package pipeline

import (
	"errors"
	"io"
	"slices"
	"strings"
	"syscall"

	"github.com/redis/go-redis/v9"
)

// IsReply reports whether err is a reply from Redis that has the text. Any reply has "".
func IsReply(err error, text string) bool {
	if err == nil {
		return false
	}
	_, replied := errors.AsType[redis.Error](err)
	return replied && strings.Contains(err.Error(), text)
}

// outages are the replies by which a server says that it can serve nobody.
var outages = []string{
	"READONLY", "LOADING", "MASTERDOWN", "CLUSTERDOWN", "BUSY ", "NOAUTH", "WRONGPASS", "max number of clients",
}

func isOutage(err error) bool {
	return !IsReply(err, "") || slices.ContainsFunc(outages, func(text string) bool { return IsReply(err, text) })
}

func isDisconnection(err error) bool {
	return errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) ||
		errors.Is(err, syscall.ECONNRESET) || errors.Is(err, syscall.EPIPE)
}

const grantRights = "give the Redis user the ACL line in cachegen's manual"

// remedies are for the replies that will be the same until somebody changes a setting.
var remedies = [][2]string{
	{"NOPERM", grantRights},
	{"can't run this command", grantRights},
	{"ACL failure", grantRights},
	{"unknown command", "use Redis 7 or later, or Valkey, with scripting enabled"},
	{"OOM", "raise maxmemory or set a maxmemory-policy; until then, what does not fit is served uncached"},
	{"MISCONF", "repair the server's persistence, or turn it off"},
	{"MOVED", "this server is part of a cluster: use a redis.ClusterClient"},
	{"READONLY", "connect to the primary, since a replica misses evictions"},
	{"NOAUTH", "give the client a user name and password"},
	{"WRONGPASS", "check the client's user name and password"},
}

// remedyOf returns what to do about an error, or "" if it may pass by itself.
func remedyOf(err error) string {
	for _, remedy := range remedies {
		if IsReply(err, remedy[0]) {
			return remedy[1]
		}
	}
	return ""
}

// logRefusal logs each kind of lasting refusal once.
func (p *Pipeline) logRefusal(err error) {
	remedy := remedyOf(err)
	if remedy == "" || p.single == nil && IsReply(err, "MOVED") {
		return
	}
	if _, logged := p.refusals.LoadOrStore(remedy, true); !logged {
		p.config.Logger.Warn("cachegen: Redis refuses commands", Describe(err)...)
	}
}

// Describe adds to a log line's attributes the cause of an error, and its remedy if it has one.
func Describe(err error, attributes ...any) []any {
	attributes = append(attributes, "cause", cause(err))
	if remedy := remedyOf(err); remedy != "" {
		attributes = append(attributes, "remedy", remedy)
	}
	return attributes
}

// cause is an error's text for a log. Some of Redis's errors quote keys, which hold arguments, so
// all from the first word with a colon inside it is cut off.
func cause(err error) string {
	if !IsReply(err, "") {
		return err.Error()
	}
	text, _, _ := strings.Cut(err.Error(), ", with args")
	words := strings.Fields(text)
	isKey := func(word string) bool { return strings.Contains(strings.TrimSuffix(word, ":"), ":") }
	if at := slices.IndexFunc(words, isKey); at >= 0 {
		words = words[:at]
	}
	return strings.Join(words, " ")
}
