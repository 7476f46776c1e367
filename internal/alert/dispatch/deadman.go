package dispatch

import (
	"context"
	"fmt"
	"time"

	"github.com/rackpulse/rackpulse/internal/human"
)

// maxChannelOutage is how long a channel may fail before the pings stop. It is long enough for a
// restart of the service, and for six attempts.
const maxChannelOutage = 5 * time.Minute

// ping returns the job that pings the dead man's switch. While a channel is down, the job records
// that as the failure and sends no ping.
func (d *Dispatcher) ping(now time.Time) job {
	d.deadMan.begin(now)
	ping := d.settings.Ping
	for _, c := range d.settings.Channels {
		if since := d.channel(c.Name).downSince; !since.IsZero() && now.Sub(since) >= maxChannelOutage {
			ping = func(context.Context) error {
				return fmt.Errorf("no ping was sent, because the channel %s has failed for over %s: fix the channel, then send it a test", c.Name, human.Duration(maxChannelOutage))
			}
			break
		}
	}
	return func(ctx context.Context) {
		limited, cancel := context.WithTimeout(ctx, sendTimeout)
		defer cancel()
		err := ping(limited)
		if ctx.Err() == nil { // a ping that shutdown interrupts has not failed
			d.mu.Lock()
			defer d.mu.Unlock()
			d.deadMan.finish(err, d.log, "the dead-man ping fails", "the dead-man ping works again")
		}
	}
}
