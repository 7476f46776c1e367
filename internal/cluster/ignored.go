package cluster

// Ignored says what the config has left out of a snapshot.
type Ignored struct {
	// GroupPatterns and TopicPatterns are those of the config, in which * stands for any characters.
	GroupPatterns, TopicPatterns []string
	// Groups and Topics count those that match a pattern.
	Groups, Topics int
	// Readers names the other groups that are left out, as they read only ignored topics. It is sorted.
	Readers []string
}

// Any reports whether something is left out.
func (i *Ignored) Any() bool { return i.Groups+i.Topics > 0 }
