package dump

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"slices"

	"github.com/rackpulse/rackpulse/collector/internal/clientmetrics"
	"github.com/rackpulse/rackpulse/collector/internal/otlp"
	"github.com/rackpulse/rackpulse/collector/internal/rdkafka"
)

// maxProblems bounds both the account of a hopeless dump and the work on it.
const maxProblems = 20

var (
	objectStart = regexp.MustCompile(`\{\s*"`)
	otlpKey     = regexp.MustCompile(`"resource_?[mM]etrics"`)
)

// readJSON reads every object in text, whatever lies between them: a log's prefixes,
// or the brackets of a list. A client's later statistics replace its earlier ones.
func readJSON(text []byte, reading *clientmetrics.Reading) (found Contents, err error) {
	var firstErr error
	for line := 1; ; {
		start := objectStart.FindIndex(text)
		if start == nil {
			break
		}
		line, text = line+lines(text[:start[0]]), text[start[0]:]
		if len(found.Skipped) >= maxProblems {
			found.Skipped = append(found.Skipped, fmt.Sprintf("Skipped everything from line %d.", line))
			break
		}
		object, size, damage := cutObject(text, line)
		format, read := librdkafka, rdkafka.Read
		if otlpKey.Match(object[:min(len(object), 256)]) {
			format, read = otlpJSON, otlp.ReadJSON
		}
		if err := read(object, reading); err != nil {
			firstErr = cmp.Or(firstErr, fmt.Errorf("the JSON on line %d cannot be used: %w", line, err))
			damage = fmt.Sprintf("Skipped the JSON that begins on line %d: %v.", line, err)
		} else {
			found.Format = cmp.Or(found.Format, format)
		}
		if damage != "" {
			found.Skipped = append(found.Skipped, damage)
		}
		line, text = line+lines(text[:size]), text[size:]
	}
	if found.Format == "" {
		return found, cmp.Or(firstErr, errors.New("it is a piece of JSON that lacks its beginning"))
	}
	return found, nil
}

func lines(text []byte) int { return bytes.Count(text, []byte("\n")) }

// cutObject returns the object that text begins with, on that line, and how much of
// text it takes up. If it had to be mended, damage says how.
func cutObject(text []byte, line int) (object []byte, size int, damage string) {
	good, whole := scan(text)
	if whole {
		return text[:good], good, ""
	}
	// An object on one line ends with it, and an indented one where the next begins.
	first, rest, _ := bytes.Cut(text, []byte("\n"))
	size = len(first)
	if len(bytes.TrimSpace(first)) == 1 || bytes.HasPrefix(rest, []byte(" ")) {
		before, _, _ := bytes.Cut(text, []byte("\n{"))
		size = len(before)
	}
	text, good = text[:size], min(good, size)

	from := bytes.LastIndexByte(text[:good], '\n') + 1
	if length := bytes.IndexByte(text[from:], '\n'); from > 0 && length >= 0 {
		without := slices.Concat(text[:from], text[from+length:])
		if end, whole := scan(without); whole {
			return without[:end], size, fmt.Sprintf("Skipped line %d: it is not JSON.", line+lines(text[:from]))
		}
	}
	last := line + lines(bytes.TrimRight(text[:good], " \t\n"))
	return closed(text[:good]), size, fmt.Sprintf("The JSON breaks off on line %d, so its figures cover only what comes before.", last)
}

// scan returns how much of text is a JSON value, or the beginning of one.
func scan(text []byte) (good int, whole bool) {
	decoder := json.NewDecoder(bytes.NewReader(text))
	err := decoder.Decode(new(json.RawMessage))
	if syntax, ok := errors.AsType[*json.SyntaxError](err); ok {
		return int(syntax.Offset) - 1, false
	}
	if err != nil {
		return len(text), false
	}
	return int(decoder.InputOffset()), true
}

// closed cuts the beginning of a JSON value back to its last whole member, since a
// number may have lost digits, and closes what is then open.
func closed(text []byte) []byte {
	var closers []byte
	end, quoted := 0, false
	for i := 0; i < len(text); i++ {
		switch c := text[i]; {
		case quoted && c == '\\':
			i++
		case c == '"':
			quoted = !quoted
		case quoted:
		case c == '{' || c == '[':
			closers, end = append(closers, c+('}'-'{')), i+1
		case c == '}' || c == ']':
			closers, end = closers[:max(len(closers)-1, 0)], i+1
		case c == ',':
			end = i
		}
	}
	slices.Reverse(closers)
	return slices.Concat(text[:end], closers)
}
