package redistest

import (
	"net"
	"regexp"
	"strings"
	"time"
)

// StartReplica returns a replica that has the server's data.
func (s *Server) StartReplica() *Server {
	s.t.Helper()
	s.Do("config", "set", "repl-diskless-sync-delay", "0")
	host, port, _ := net.SplitHostPort(s.Addr)
	replica := Start(s.t, "--replicaof", host, port)
	replica.await("master_link_status:up", "info", "replication")
	return replica
}

// CatchUp returns once the replica has all that the primary had taken before the call.
func (s *Server) CatchUp(primary *Server) {
	s.t.Helper()
	offset := func(server *Server) string { return server.Info("master_repl_offset") }
	want := offset(primary)
	Eventually(s.t, 20*time.Second, "the replica to catch up", func() bool {
		got := offset(s)
		return len(got) > len(want) || len(got) == len(want) && got >= want
	})
}

// StopReplicating makes a replica miss its primary's writes from now on. It can still be promoted.
func (s *Server) StopReplicating() {
	s.t.Helper()
	s.Do("config", "set", "masterauth", "wrong") // so that it cannot connect again
	s.Do("client", "kill", "type", "master")
}

// AwaitPromotion returns once a replica has become a primary.
func (s *Server) AwaitPromotion() {
	s.t.Helper()
	s.await("role:master", "info", "replication")
}

// Info returns one field of the reply to INFO, or "" if there is none.
func (s *Server) Info(field string) string {
	s.t.Helper()
	line := regexp.MustCompile(`(?m)^` + field + `:.*$`).FindString(s.Do("info", "everything").(string))
	return strings.TrimSpace(strings.TrimPrefix(line, field+":"))
}
