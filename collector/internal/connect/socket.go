package connect

import (
	"crypto/tls"
	"net"
	"sync/atomic"
)

// meter totals the traffic of many sockets.
type meter struct {
	requests  atomic.Int64
	bytesRead atomic.Int64
}

// socket is a connection that meters its traffic and remembers how the peer
// began. Like both client libraries, it expects one reader and one writer.
type socket struct {
	net.Conn
	meter    *meter
	sent     frameCounter
	greeting atomic.Pointer[string] // the first bytes read
	// presented answered the broker's request for a certificate, if it made one.
	presented *tls.Certificate
}

const greetingBytes = 4

func (s *socket) Read(p []byte) (int, error) {
	n, err := s.Conn.Read(p)
	s.meter.bytesRead.Add(int64(n))
	if n > 0 && s.greeting.Load() == nil {
		s.greeting.Store(new(string(p[:min(n, greetingBytes)])))
	}
	return n, err
}

func (s *socket) Write(p []byte) (int, error) {
	n, err := s.Conn.Write(p)
	s.meter.requests.Add(s.sent.count(p[:n]))
	return n, err
}

// frameCounter follows a stream of frames, each a 4-byte length and a body.
type frameCounter struct {
	lengthBytes int // how much of the length has been seen
	remaining   int // the length so far, then what is left of the body
}

// count returns how many frames have the end of their length in p.
func (f *frameCounter) count(p []byte) (frames int64) {
	for len(p) > 0 {
		if f.lengthBytes < 4 {
			f.remaining = f.remaining<<8 | int(p[0])
			p = p[1:]
			if f.lengthBytes++; f.lengthBytes < 4 {
				continue
			}
			frames++
		}
		body := min(f.remaining, len(p))
		p = p[body:]
		if f.remaining -= body; f.remaining == 0 {
			f.lengthBytes = 0
		}
	}
	return frames
}
