package past

import "time"

// rackSetTime returns when a service's members got their client.rack, or zero if it never
// changed. One change falls in last week, for its report, and one in the last day, for
// the cost page.
func (s *simulation) rackSetTime(group string) time.Time {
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
	if at.Before(v.rackSetAt) {
		return ""
	}
	return v.group.Members[member].Rack
}
