package redistest

import (
	"bytes"
	"net"
	"sync"
	"sync/atomic"
	"time"
)

// Proxy is a network between one client and a server, which a test can slow down or break.
type Proxy struct {
	Addr string

	server     atomic.Pointer[string]
	delay      atomic.Int64
	replyDelay atomic.Int64
	silent     atomic.Bool
	hook       atomic.Pointer[Hook]

	mu    sync.Mutex
	conns []net.Conn
}

// Hook sees what a client has written before the server does. It may block, and says what becomes of the reply.
type Hook func(request []byte) Fate

// Fate is what a proxy does with a request.
type Fate int

// The fates of a request.
const (
	Deliver   Fate = iota
	LoseReply      // the server runs it, and the client's connection breaks
)

// NewProxy forwards to a server until the test ends.
func NewProxy(t T, server string) *Proxy {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	p := &Proxy{Addr: listener.Addr().String()}
	p.server.Store(&server)
	t.Cleanup(func() {
		_ = listener.Close()
		p.HangUp()
	})
	go func() {
		for {
			client, err := listener.Accept()
			if err != nil {
				return
			}
			go p.serve(client, *p.server.Load())
		}
	}()
	return p
}

// SetDelay adds to the time of every round trip.
func (p *Proxy) SetDelay(d time.Duration) { p.delay.Store(int64(d)) }

// SetReplyDelay holds up all that the server sends, messages to subscribers included.
func (p *Proxy) SetReplyDelay(d time.Duration) { p.replyDelay.Store(int64(d)) }

// SetSilent drops everything, without closing connections. One that has lost bytes stays silent for good.
func (p *Proxy) SetSilent(silent bool) { p.silent.Store(silent) }

// SetHook replaces the hook; nil removes it.
func (p *Proxy) SetHook(hook Hook) { p.hook.Store(&hook) }

// Redirect closes every connection and sends new ones to another server, as a managed service's address does at a
// failover.
func (p *Proxy) Redirect(server string) {
	p.server.Store(&server)
	p.HangUp()
}

// HangUp closes every connection.
func (p *Proxy) HangUp() {
	p.mu.Lock()
	defer p.mu.Unlock()
	for _, conn := range p.conns {
		_ = conn.Close()
	}
	p.conns = nil
}

func (p *Proxy) serve(client net.Conn, addr string) {
	defer func() { _ = client.Close() }()
	server, err := net.Dial("tcp", addr)
	if err != nil {
		return
	}
	p.mu.Lock()
	p.conns = append(p.conns, client, server)
	p.mu.Unlock()

	// Requests wait in a line of their own, so that a delay slows each of them and not the connection.
	type request struct {
		bytes []byte
		due   time.Time
	}
	line := make(chan request, 1024)
	var losing atomic.Bool
	go func() {
		defer close(line)
		p.pump(client, func(b []byte) bool {
			line <- request{bytes.Clone(b), time.Now().Add(time.Duration(p.delay.Load()))}
			return true
		})
	}()
	go func() {
		defer func() { _ = server.Close() }()
		for r := range line {
			if hook := p.hook.Load(); hook != nil && *hook != nil && (*hook)(r.bytes) == LoseReply {
				losing.Store(true)
			}
			time.Sleep(time.Until(r.due))
			_, _ = server.Write(r.bytes) // if the server is gone, the other direction notices
		}
	}()
	p.pump(server, func(reply []byte) bool {
		if losing.Load() {
			return false
		}
		time.Sleep(time.Duration(p.replyDelay.Load()))
		_, err := client.Write(reply)
		return err == nil
	})
}

// pump hands on what it reads, until the connection fails or forward refuses.
func (p *Proxy) pump(from net.Conn, forward func([]byte) bool) {
	buffer := make([]byte, 256<<10)
	for broken := false; ; {
		n, err := from.Read(buffer)
		if broken = broken || p.silent.Load(); err != nil || !broken && !forward(buffer[:n]) {
			return
		}
	}
}
