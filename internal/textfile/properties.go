package textfile

import (
	"errors"
	"fmt"
	"strconv"
	"strings"
	"unicode/utf16"
	"unicode/utf8"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/charmap"
)

// Property is one key and its value, which is trimmed as Kafka trims it. Nothing
// is expanded: "${HOME}" stays as it is.
type Property struct {
	Key, Value string
	Line       int // of the key, counted from 1
}

const blank = " \t\f"

// ParseProperties returns the entries in the file's order, repeated keys included:
// Java takes the last. A file that is not UTF-8 and has no byte order mark is
// Latin-1, as the format specifies. Unlike in Java, a backslash continues the line
// even if spaces follow it.
func ParseProperties(data []byte) ([]Property, error) {
	charset := encoding.Nop
	if !utf8.Valid(data) {
		charset = charmap.ISO8859_1
	}
	text, err := decode(data, charset.NewDecoder())
	if err != nil {
		return nil, err
	}
	var entries []Property
	lines := strings.Split(text, "\n")
	for i := 0; i < len(lines); i++ {
		line := strings.Trim(lines[i], blank)
		if line == "" || line[0] == '#' || line[0] == '!' {
			continue
		}
		entry := Property{Line: i + 1}
		var joined strings.Builder
		for continues(line) {
			joined.WriteString(line[:len(line)-1])
			line = ""
			if i+1 < len(lines) {
				i++
				line = strings.Trim(lines[i], blank)
			}
		}
		joined.WriteString(line)
		if joined.Len() == 0 {
			continue
		}
		key, value := split(joined.String())
		entry.Key, err = unescape(key)
		if err == nil {
			entry.Value, err = unescape(strings.Trim(value, blank))
		}
		if err != nil {
			return nil, fmt.Errorf("line %d: %w", entry.Line, err)
		}
		entries = append(entries, entry)
	}
	return entries, nil
}

// continues reports whether line ends in a backslash that is not itself escaped.
func continues(line string) bool {
	return (len(line)-len(strings.TrimRight(line, `\`)))%2 == 1
}

// split cuts at the first "=", ":" or space that is not escaped.
func split(line string) (key, value string) {
	for i := 0; i < len(line); i++ {
		switch line[i] {
		case '\\':
			i++
		case '=', ':', ' ', '\t', '\f':
			value = strings.TrimLeft(line[i:], blank)
			if value != "" && (value[0] == '=' || value[0] == ':') {
				value = value[1:]
			}
			return line[:i], value
		}
	}
	return line, ""
}

var errEscape = errors.New(`\u must be followed by four hex digits: in a Windows path, write each \ as \\ or /`)

func unescape(s string) (string, error) {
	if !strings.Contains(s, `\`) {
		return s, nil
	}
	var units []uint16 // as in Java, two \u escapes may make one character
	for rest := []rune(s); len(rest) > 0; rest = rest[1:] {
		r := rest[0]
		if r == '\\' && len(rest) > 1 {
			rest = rest[1:]
			r = rest[0]
			if r == 'u' {
				unit, err := strconv.ParseUint(string(rest[1:min(5, len(rest))]), 16, 16)
				if err != nil || len(rest) < 5 {
					return "", errEscape
				}
				units, rest = append(units, uint16(unit)), rest[4:]
				continue
			}
			if i := strings.IndexRune("tnrf", r); i >= 0 {
				r = rune("\t\n\r\f"[i])
			}
		}
		units = utf16.AppendRune(units, r)
	}
	return string(utf16.Decode(units)), nil
}
