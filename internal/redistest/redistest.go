// Package redistest starts Redis servers on loopback for this project's tests and benchmarks.
package redistest

import (
	"cmp"
	"context"
	"math/rand/v2"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"time"

	"github.com/alicebob/miniredis/v2"
	"github.com/redis/go-redis/v9"
)

// T is the part of testing.TB that this package uses, so that the benchmark command can supply it too.
type T interface {
	miniredis.Tester
	Helper()
	Fatal(args ...any)
	Errorf(format string, args ...any)
	Skipf(format string, args ...any)
	TempDir() string
}

// Client returns a client of a fresh server.
func Client(t T) *redis.Client { return Connect(t, Addr(t)) }

// Addr starts a fresh server: redis-server if it is installed, else miniredis.
func Addr(t T) string {
	if _, err := exec.LookPath(program()); err == nil {
		return Start(t).Addr
	}
	server := miniredis.RunT(t)
	server.ClockTTL(true)
	return server.Addr()
}

// Connect returns a client with go-redis's default settings, closed with the test.
func Connect(t T, addr string) *redis.Client {
	client := redis.NewClient(&redis.Options{Addr: addr})
	t.Cleanup(func() { _ = client.Close() })
	return client
}

// program is redis-server, or what CACHEGEN_REDIS_SERVER names instead, such as valkey-server.
func program() string { return cmp.Or(os.Getenv("CACHEGEN_REDIS_SERVER"), "redis-server") }

// Server is a real server that a test can kill, freeze and restart.
type Server struct {
	Addr string

	t       T
	args    []string
	process *exec.Cmd
}

// Start starts a real server with extra arguments, or skips the test if none is installed.
func Start(t T, args ...string) *Server {
	t.Helper()
	return start(t, "", args)
}

func start(t T, config string, args []string) *Server {
	t.Helper()
	if _, err := exec.LookPath(program()); err != nil {
		t.Skipf("needs a real server, since miniredis cannot do this: %v", err)
	}
	dir, port := t.TempDir(), freePort(t)
	file := filepath.Join(dir, "redis.conf")
	if err := os.WriteFile(file, []byte(config), 0o600); err != nil {
		t.Fatal(err)
	}
	s := &Server{Addr: "127.0.0.1:" + port, t: t}
	s.args = append([]string{file, "--bind", "127.0.0.1", "--port", port, "--dir", dir, "--save", ""}, args...)
	t.Cleanup(s.Kill)
	s.Restart()
	return s
}

// Restart starts a killed server again, with the data that it last saved.
func (s *Server) Restart() {
	s.t.Helper()
	s.process = exec.Command(program(), s.args...)
	if err := s.process.Start(); err != nil {
		s.t.Fatal(err)
	}
	client := redis.NewClient(&redis.Options{Addr: s.Addr})
	defer func() { _ = client.Close() }()
	Eventually(s.t, 10*time.Second, "the server to start", func() bool {
		conn, err := net.Dial("tcp", s.Addr)
		if err != nil {
			return false
		}
		_ = conn.Close()
		return client.Ping(context.Background()).Err() == nil
	})
}

// Kill ends the server as kill -9 does.
func (s *Server) Kill() {
	if s.process != nil && s.process.Process != nil {
		_ = s.process.Process.Kill()
		_ = s.process.Wait()
		s.process = nil
	}
}

// Freeze stops the server with its connections open, until Thaw.
func (s *Server) Freeze() { Pause(s.t, s.process.Process) }

// Thaw lets a frozen server go on.
func (s *Server) Thaw() { Resume(s.t, s.process.Process) }

// Pause stops a process that the test started.
func Pause(t T, process *os.Process) { signal(t, "-STOP", process) }

// Resume lets a paused process go on.
func Resume(t T, process *os.Process) { signal(t, "-CONT", process) }

// signal goes through the shell's kill, because Windows has no syscall.SIGSTOP to compile against.
func signal(t T, name string, process *os.Process) {
	if out, err := exec.Command("sh", "-c", `kill "$0" "$1"`, name, strconv.Itoa(process.Pid)).CombinedOutput(); err != nil {
		t.Errorf("kill %s: %v: %s", name, err, out)
	}
}

// freePort picks from below the range that the kernel gives to clients, so that no connection takes the port while a
// server is down.
func freePort(t T) string {
	t.Helper()
	for range 100 {
		port := strconv.Itoa(10_000 + rand.N(22_000))
		if listener, err := net.Listen("tcp", "127.0.0.1:"+port); err == nil {
			_ = listener.Close()
			return port
		}
	}
	t.Fatal("no free port")
	return ""
}

// Eventually fails the test unless done becomes true within the limit.
func Eventually(t T, limit time.Duration, what string, done func() bool) {
	t.Helper()
	for deadline := time.Now().Add(limit); !done(); time.Sleep(2 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("waited %v for %s", limit, what)
		}
	}
}
