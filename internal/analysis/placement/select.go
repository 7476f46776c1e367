package placement

import "slices"

// Zone returns the index of a zone in Zones and in each partition's IfLost, or -1.
func (r *Report) Zone(name string) int {
	return slices.IndexFunc(r.Zones, func(z Zone) bool { return z.Name == name })
}

// Select returns the partitions that have a fault and may not survive the loss of
// a zone. Either condition is left out if it is empty.
func (r *Report) Select(fault Fault, zone string) []Partition {
	if fault == "" && zone == "" {
		return r.Partitions
	}
	lost := r.Zone(zone)
	return slices.DeleteFunc(slices.Clone(r.Partitions), func(p Partition) bool {
		return fault != "" && !slices.Contains(p.Faults, fault) ||
			zone != "" && (lost < 0 || p.IfLost == nil || p.IfLost[lost] == Survives)
	})
}
