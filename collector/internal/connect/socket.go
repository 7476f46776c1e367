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

// socket is a connection that counts its traffic and keeps the first bytes that it
// receives, to diagnose errors. It allows one reader and one writer at a time, which
// is how both client libraries use it.
type socket struct {
	net.Conn
	meter      *meter
	sent       frameCounter
	firstBytes atomic.Pointer[string]
	// clientCert is the certificate sent to the broker: nil if none was requested, and
	// empty if none is configured.
	clientCert *tls.Certificate
}

const firstBytesLen = 4

func (s *socket) Read(p []byte) (int, error) {
	n, err := s.Conn.Read(p)
	s.meter.bytesRead.Add(int64(n))
	if n > 0 && s.firstBytes.Load() == nil {
		s.firstBytes.Store(new(string(p[:min(n, firstBytesLen)])))
	}
	return n, err
}

func (s *socket) Write(p []byte) (int, error) {
	n, err := s.Conn.Write(p)
	s.meter.requests.Add(s.sent.count(p[:n]))
	return n, err
}

// frameCounter counts the frames in a stream, each a 4-byte length and a body.
type frameCounter struct {
	lengthBytes int // how much of the length has been seen
	remaining   int // the length so far, then what is left of the body
}

// count consumes p, and returns how many length prefixes end in it.
func (f *frameCounter) count(p []byte) (frames int64) {
	for len(p) > 0 {
		if f.lengthBytes < 4 {
			f.remaining = f.remaining<<8 | int(p[0])
			p = p[1:]
			f.lengthBytes++
			if f.lengthBytes < 4 {
				continue
			}
			frames++
		}
		body := min(f.remaining, len(p))
		p = p[body:]
		f.remaining -= body
		if f.remaining == 0 {
			f.lengthBytes = 0
		}
	}
	return frames
}
