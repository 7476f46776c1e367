package config

import (
	"fmt"
	"regexp"
)

func sampling(c *Cluster) reader {
	return func(n node) error {
		sample, compress, compressionBytes := true, false, int64(1<<20)
		err := keys{
			"enabled":         value(&sample, parseSwitch),
			"bytes_per_cycle": value(&c.SampleBytes, sizeWithin("1KiB", "1GiB")),
			"exclude":         values(&c.SampleExclude, each(parseTopicPattern)),
			"compression": keys{
				"enabled":         value(&compress, parseSwitch),
				"bytes_per_cycle": value(&compressionBytes, sizeWithin("16KiB", "16MiB")),
			}.read,
		}.read(n)
		switch {
		case !sample:
			c.SampleBytes = 0
		case compress:
			c.CompressionBytes = compressionBytes
		}
		return err
	}
}

var topicPattern = regexp.MustCompile(`^[A-Za-z0-9._*-]+$`)

// parseTopicPattern refuses a pattern that cannot match a topic, such as a regular
// expression. Otherwise a topic that the user meant to exclude would be read.
func parseTopicPattern(text string) (string, error) {
	if !topicPattern.MatchString(text) {
		return "", fmt.Errorf("%q can match no topic: write a name, with * for any characters", text)
	}
	return text, nil
}
