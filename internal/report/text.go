package report

import (
	"github.com/rackpulse/rackpulse/internal/cluster"
	"github.com/rackpulse/rackpulse/internal/human"
)

// Text is an untrusted name, or a sentence that holds one. It may be any bytes.
type Text string

// String escapes control characters and invalid bytes. Each output format adds its own quoting.
func (t Text) String() string { return human.Text(string(t)) }

// Short is String, cut to at most n characters.
func (t Text) Short(n int) string { return human.Short(string(t), n) }

// MarshalJSON keeps bytes that are not UTF-8.
func (t Text) MarshalJSON() ([]byte, error) { return cluster.MarshalName(string(t)) }

// UnmarshalJSON reads what MarshalJSON wrote.
func (t *Text) UnmarshalJSON(data []byte) error { return cluster.UnmarshalName(data, (*string)(t)) }
