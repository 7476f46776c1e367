package human

import (
	"strings"
	"time"
)

// TimeZone reads UTC or an IANA name. It refuses "Local", which differs between machines,
// and an abbreviation such as EST, which ignores daylight saving time.
func TimeZone(name string) (*time.Location, bool) {
	if strings.EqualFold(name, "UTC") {
		return time.UTC, true
	}
	zone, err := time.LoadLocation(name)
	return zone, err == nil && strings.Contains(name, "/")
}
