package link

// Explanation returns the path of what the manual says of a verdict, or of the
// cause of a finding.
func Explanation(cluster, subject string) string {
	return Cluster(cluster) + "/manual/verdicts.md#" + subject
}
