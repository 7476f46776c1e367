package alert

import "slices"

// Fingerprint identifies a routing key without revealing it. Keys are too random to guess from a
// digest.
func Fingerprint(routingKey string) string { return digest("routing key", routingKey) }

// FollowRename updates the record's channel name if the channel has been renamed.
func (p *Policy) FollowRename(sent *Notified) {
	same := func(c Channel) bool { return c.Fingerprint != "" && c.Fingerprint == sent.Fingerprint }
	if named, _ := p.channel(sent.Channel); same(named) {
		return
	}
	if i := slices.IndexFunc(p.Channels, same); i >= 0 {
		sent.Channel = p.Channels[i].Name
	}
}

// FollowRenames updates the names of renamed channels, so that their open alerts are neither sent
// again nor left unresolved.
func (t *Tracker) FollowRenames(p *Policy) {
	for i := range t.Alerts {
		a := &t.Alerts[i]
		a.Notified = slices.Clone(a.Notified)
		for j := range a.Notified {
			p.FollowRename(&a.Notified[j])
		}
	}
}
