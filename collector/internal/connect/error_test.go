package connect

import (
	"net"
	"strings"
	"testing"
)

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
