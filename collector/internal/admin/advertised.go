package admin

import (
	"fmt"

	"github.com/rackpulse/rackpulse/collector/internal/connect"
)

// checkAdvertised fails when a bootstrap address answers, but no connection opens
// to any broker that it lists. That is a fault of the way in, and would otherwise
// read as the death of every broker.
func (r *Reader) checkAdvertised() error {
	var failures unreachable
	for _, b := range r.brokers {
		if b.link == r.informant || !connect.Unreached(b.failure) {
			return nil
		}
		failures = append(failures, b.failure)
	}
	if connect.SignInFailed(failures) { // the bootstrap connection is merely older
		return failures
	}
	return fmt.Errorf("%w. Those are the addresses that the brokers advertise, and only %s answers: check advertised.listeners, and that this host can reach them",
		failures, r.informant.Address())
}
