package doctor

import (
	"fmt"
	"strings"

	"github.com/rackpulse/rackpulse/internal/cluster"
	"github.com/rackpulse/rackpulse/internal/setup"
)

// permissions lists every permission that Rackpulse can use. It needs nothing from the
// cluster, because an IAM role without its policy cannot even connect.
func (p *printer) permissions(identity cluster.Identity) {
	p.heading("Permissions, as arguments of kafka-acls.sh. Only the first are required")
	for _, tier := range setup.Tiers {
		sources := make([]string, len(tier.Sources))
		for i, source := range tier.Sources {
			sources[i] = string(source)
		}
		p.wrap(fmt.Sprintf("  %-26s ", strings.Join(sources, ", ")), tier.ACL)
	}
	if identity.Kind == cluster.IAMRole {
		p.heading("The same as an IAM policy, which MSK heeds in place of ACLs")
		p.steps([]setup.Step{setup.Site{Identity: identity}.Grant(setup.Tiers...)})
	}
}
