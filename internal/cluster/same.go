package cluster

// Same reports whether a and b are one slice, without reading their elements. Snapshots
// never change, so it proves that two of them agree on a topic's Partitions, or a group's
// Members or Commits. A collector shares those whenever they are equal. Other sources
// of snapshots need not, so false proves nothing.
func Same[T any](a, b []T) bool {
	return len(a) == len(b) && (len(a) == 0 || &a[0] == &b[0])
}
