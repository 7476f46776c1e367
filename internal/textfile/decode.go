// Package textfile undoes what editors, shells and web pages do to text.
package textfile

import (
	"bytes"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

var tidy = strings.NewReplacer("\r\r\n", "\n", "\r\n", "\n", "\r", "\n", "\u00a0", " ", "\u200b", "", "\ufeff", "", "\x1a", "")

// Decode turns UTF-8 or UTF-16 into UTF-8 with the same lines, each ended by \n.
func Decode(data []byte) []byte {
	return []byte(strings.TrimRight(tidy.Replace(string(UTF8(data))), "\x00"))
}

// UTF8 turns UTF-8 or UTF-16, with or without a byte order mark, into UTF-8.
func UTF8(data []byte) []byte {
	fallback := unicode.UTF8
	switch bytes.IndexByte(data[:min(2, len(data))], 0) { // UTF-16 with no BOM
	case 0:
		fallback = unicode.UTF16(unicode.BigEndian, unicode.IgnoreBOM)
	case 1:
		fallback = unicode.UTF16(unicode.LittleEndian, unicode.IgnoreBOM)
	}
	if decoded, _, err := transform.Bytes(unicode.BOMOverride(fallback.NewDecoder()), data); err == nil {
		return decoded
	}
	return data
}
