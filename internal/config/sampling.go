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
			"exclude":         values(&c.SampleExclude, parseTopicPatterns),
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

// parseTopicPatterns refuses what no topic's name could match, such as a regular
// expression, since the topic would then be read after all.
func parseTopicPatterns(text string) ([]string, error) {
	return parseEach(text, func(pattern string) (string, error) {
		if !topicPattern.MatchString(pattern) {
			return "", fmt.Errorf("%q can match no topic: write a name, with * for any characters", pattern)
		}
		return pattern, nil
	})
}
