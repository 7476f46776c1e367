package past

import "time"

// rackedAt returns when a service's members were given their racks, or zero for
// one that has always been as it is. One fix falls in last week, for its report,
// and one in the last day, for the cost page.
func (s *simulation) rackedAt(group string) time.Time {
	const week = 7 * day
	switch group {
	case "recommendations":
		lastMonday := s.until.Truncate(week).Add(-week) // the zero time is a Monday in UTC
		return lastMonday.Add(day + 10*time.Hour)
	case "fraud-scoring":
		return s.until.Add(-22 * time.Hour)
	}
	return time.Time{}
}

// rack is the member's client.rack at that moment.
func (v service) rack(member int, at time.Time) string {
	if at.Before(v.racked) {
		return ""
	}
	return v.group.Members[member].Rack
}
