package proc

import (
	"context"
	"fmt"
	"math/rand/v2"
	"net"
	"sync/atomic"
)

// Ports are below the ephemeral range, so that no outgoing connection takes the port
// of a process that is starting or restarting.
const (
	firstPort = 20000
	portCount = 12000
)

var (
	portOffset = rand.Int32N(portCount)
	portsTried atomic.Int32
)

// FreeAddr returns a loopback address that nothing listens on, with a
// different port on each call.
func FreeAddr(ctx context.Context) (string, error) {
	var err error
	for range 100 {
		addr := fmt.Sprintf("127.0.0.1:%d", firstPort+(portOffset+portsTried.Add(1))%portCount)
		var listener net.Listener
		listener, err = new(net.ListenConfig).Listen(ctx, "tcp", addr)
		if err == nil {
			return addr, listener.Close()
		}
	}
	return "", fmt.Errorf("find a free port: %w", err)
}
