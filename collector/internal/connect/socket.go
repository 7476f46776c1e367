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

// Write counts one request, because both libraries send each request in one call.
func (s *socket) Write(p []byte) (int, error) {
	n, err := s.Conn.Write(p)
	if n > 0 {
		s.meter.requests.Add(1)
	}
	return n, err
}
