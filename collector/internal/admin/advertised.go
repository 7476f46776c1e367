package admin

import (
	"fmt"

	"github.com/rackpulse/rackpulse/collector/internal/connect"
)

// checkAdvertised fails when a bootstrap address responds but none of the brokers that
// it lists can be connected to. That points to the listeners or the network, and would
// otherwise be reported as every broker being down.
func (r *Reader) checkAdvertised() error {
	var failures unreachableError
	for _, b := range r.brokers {
		if b.link == r.metadataLink || !connect.IsConnectFailure(b.failure) {
			return nil
		}
		failures = append(failures, b.failure)
	}
	if connect.IsAuthFailure(failures) { // the bootstrap connection authenticated earlier
		return failures
	}
	return fmt.Errorf("%w. Those are the addresses that the brokers advertise, and only %s answers: check advertised.listeners, and that this host can reach them",
		failures, r.metadataLink.Address())
}
