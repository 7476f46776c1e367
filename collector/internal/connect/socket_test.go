package connect

import (
	"encoding/binary"
	"math/rand/v2"
	"net"
	"strings"
	"testing"
)

func TestFramesAreCountedAcrossSplitWrites(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 500 {
		var stream []byte
		frames := random.Int64N(8)
		for range frames {
			body := make([]byte, random.IntN(3)*random.IntN(200))
			stream = append(binary.BigEndian.AppendUint32(stream, uint32(len(body))), body...)
		}
		var counter frameCounter
		var got int64
		for len(stream) > 0 {
			n := 1 + random.IntN(min(len(stream), 1<<random.IntN(10)))
			got += counter.count(stream[:n])
			stream = stream[n:]
		}
		if got != frames {
			t.Fatalf("counted %d of %d frames", got, frames)
		}
	}
}

func TestDialCauseDistinguishesUnknownHostFromFailedLookup(t *testing.T) {
	for phrase, err := range map[string]*net.DNSError{
		"no such host":      {IsNotFound: true},
		"DNS lookup failed": {Err: "i/o timeout", IsTimeout: true},
	} {
		if got := DialCause(&net.OpError{Op: "dial", Err: err}); !strings.Contains(got, phrase) {
			t.Errorf("%q lacks %q", got, phrase)
		}
	}
}
