package dump

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"regexp"

	"github.com/rackpulse/rackpulse/collector/internal/clientmetrics"
	"github.com/rackpulse/rackpulse/collector/internal/otlp"
	"github.com/rackpulse/rackpulse/collector/internal/rdkafka"
)

// maxProblems limits the notes on a badly damaged dump, and the time spent on it.
const maxProblems = 20

var (
	objectStart = regexp.MustCompile(`\{\s*"`)
	otlpKey     = regexp.MustCompile(`"resource_?[mM]etrics"`)
)

// readJSON reads every whole object in text, and ignores what lies between them, such
// as log prefixes or a list's brackets. A client's later statistics replace earlier ones.
func readJSON(text []byte, reading *clientmetrics.Reading) (found Contents, err error) {
	var firstErr error
	for end, line := 0, 1; ; {
		match := objectStart.FindIndex(text[end:])
		if match == nil {
			break
		}
		start := end + match[0]
		line += newlines(text[end:start])
		if len(found.Skipped) >= maxProblems {
			found.Skipped = append(found.Skipped, fmt.Sprintf("Skipped everything from line %d.", line))
			break
		}
		object, err := objectAt(text, start, line)
		format, read := librdkafka, rdkafka.Read
		if otlpKey.Match(object[:min(len(object), 256)]) {
			format, read = otlpJSON, otlp.ReadJSON
		}
		if err == nil {
			err = read(object, reading)
		}
		if err != nil {
			firstErr = cmp.Or(firstErr, fmt.Errorf("the JSON on line %d cannot be used: %w", line, err))
			found.Skipped = append(found.Skipped, fmt.Sprintf("Skipped the JSON that begins on line %d: %v.", line, err))
		} else {
			found.Format = cmp.Or(found.Format, format)
		}
		end, line = start+len(object), line+newlines(object)
	}
	if found.Format == "" {
		return found, cmp.Or(firstErr, errors.New("it is a piece of JSON that lacks its beginning"))
	}
	return found, nil
}

// objectAt returns the object that begins at text[start], which is on the given line.
// For a damaged object, it returns the text to skip and an error.
func objectAt(text []byte, start, line int) ([]byte, error) {
	var whole json.RawMessage
	err := json.NewDecoder(bytes.NewReader(text[start:])).Decode(&whole)
	if err == nil {
		return whole, nil
	}
	damaged := text[start:damagedEnd(text, start)]
	valid := bytes.TrimSpace(damaged)
	if syntax, ok := errors.AsType[*json.SyntaxError](err); ok {
		valid = valid[:min(len(valid), int(syntax.Offset)-1)]
	}
	return damaged, fmt.Errorf("it is damaged or cut short on line %d", line+newlines(valid))
}

// damagedEnd returns where the damaged object at text[start] ends. A one-line object
// ends with its line. An indented one ends before the next "{" at its own depth or less.
func damagedEnd(text []byte, start int) int {
	first, rest, _ := bytes.Cut(text[start:], []byte("\n"))
	if len(first) > len("{") {
		return start + len(first)
	}
	end, depth := len(text)-len(rest), indentation(text[bytes.LastIndexByte(text[:start], '\n')+1:])
	for line := range bytes.Lines(rest) {
		if indentation(line) <= depth && bytes.Contains(line, []byte("{")) {
			break
		}
		end += len(line)
	}
	return end
}

func indentation(line []byte) int { return len(line) - len(bytes.TrimLeft(line, " \t")) }

func newlines(text []byte) int { return bytes.Count(text, []byte("\n")) }
