package alert

import "slices"

// Fingerprint stands for a routing key, which is too random to be guessed from it.
func Fingerprint(routingKey string) string { return digest("routing key", routingKey) }

// Readdress gives told the name that its channel now has.
func (p *Policy) Readdress(told *Told) {
	same := func(c Channel) bool { return c.Fingerprint != "" && c.Fingerprint == told.Fingerprint }
	if named, _ := p.channel(told.Channel); same(named) {
		return
	}
	if i := slices.IndexFunc(p.Channels, same); i >= 0 {
		told.Channel = p.Channels[i].Name
	}
}

// Readdress follows renamed channels, so that what they hold open is neither sent
// again nor left unresolved.
func (b *Tracker) Readdress(p *Policy) {
	for i := range b.Alerts {
		a := &b.Alerts[i]
		a.Notified = slices.Clone(a.Notified)
		for j := range a.Notified {
			p.Readdress(&a.Notified[j])
		}
	}
}
