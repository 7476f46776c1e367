package config

import (
	"slices"
	"strings"
	"testing"
)

func TestSampling(t *testing.T) {
	const start = "clusters:\n  - brokers: kafka:9092\n    sampling: "
	for text, want := range map[string]Cluster{
		"{exclude: ' a.b, Pay-* '}":                              {SampleExclude: []string{"a.b", "Pay-*"}},
		"{compression: {bytes_per_cycle: 2MiB}}":                 {},
		"{compression: {enabled: Yes}}":                          {CompressionBytes: 1 << 20},
		"{compression: {enabled: true, bytes_per_cycle: 64KiB}}": {CompressionBytes: 64 << 10},
		"{enabled: false, compression: {enabled: true}}":         {},
	} {
		cfg, err := decode(start + text)
		if err != nil {
			t.Fatalf("%s: %v", text, err)
		}
		if got := cfg.Clusters[0]; got.CompressionBytes != want.CompressionBytes || !slices.Equal(got.SampleExclude, want.SampleExclude) {
			t.Errorf("%s: got %+v", text, got)
		}
	}
	for text, want := range map[string]string{
		"{exclude: ['^pay.+$']}":                 "can match no topic",
		"{compression: {bytes_per_cycle: 1GiB}}": "out of range",
	} {
		if _, err := decode(start + text); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v", text, err)
		}
	}
}
