package metricstest

import "embed"

//go:embed testdata
var captures embed.FS

// Capture returns metrics captured from a real client in the lab, just after it
// stalled for ten seconds on Kafka 4.4. Some captures are trimmed.
func Capture(name string) []byte {
	content, err := captures.ReadFile("testdata/" + name)
	if err != nil {
		panic(err)
	}
	return content
}
