package doctor

import (
	"fmt"
	"io"
	"strings"
	"unicode/utf8"

	"github.com/rackpulse/rackpulse/internal/human"
	"github.com/rackpulse/rackpulse/internal/setup"
)

const (
	width = 100
	// maxListed is the most items that list prints.
	maxListed = 10
)

// printer writes for a terminal. All its text passes through human.Terminal.
type printer struct {
	out   io.Writer
	blank bool  // the last line was blank
	err   error // of the first write that failed
}

func (p *printer) linef(format string, args ...any) {
	line := strings.TrimRight(human.Terminal(fmt.Sprintf(format, args...)), " ")
	if p.err == nil && (line != "" || !p.blank) {
		_, p.err = fmt.Fprintln(p.out, line)
	}
	p.blank = line == ""
}

func (p *printer) heading(text string) {
	p.linef("")
	p.wrap("", text)
}

// wrap prints lead and text, wrapped at width, with later lines indented by the length of lead.
func (p *printer) wrap(lead, text string) {
	line, empty := lead, true
	for word := range strings.FieldsSeq(human.Terminal(text)) {
		if !empty && utf8.RuneCountInString(line+word) > width {
			p.linef("%s", line)
			line = strings.Repeat(" ", len(lead))
		}
		line, empty = line+word+" ", false
	}
	p.linef("%s", line)
}

// steps leaves code unindented: a space after a continued line would split a word.
func (p *printer) steps(steps []setup.Step) {
	for _, step := range steps {
		p.wrap("  ", step.Text)
		p.linef("")
		for line := range strings.SplitSeq(step.Code, "\n") {
			p.linef("%s", line)
		}
		p.linef("")
	}
}

// list prints the first few items, and counts the rest.
func list[T any](p *printer, items []T, show func(T)) {
	for _, item := range items[:min(len(items), maxListed)] {
		show(item)
	}
	if more := len(items) - maxListed; more > 0 {
		p.linef("  and %d more", more)
	}
}
