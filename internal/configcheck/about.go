package configcheck

import (
	_ "embed"
	"strings"
	"sync"
)

//go:embed about.txt
var aboutText string

var explanations = sync.OnceValue(func() map[string]string {
	byName := map[string]string{}
	for line := range strings.Lines(aboutText) {
		if names, text, ok := strings.Cut(strings.TrimSpace(line), ": "); ok && line[0] != '#' {
			for name := range strings.FieldsSeq(names) {
				byName[name] = text
			}
		}
	}
	return byName
})

// about returns a setting's description, or else that of its longest matching prefix.
func (r release) about(name string) string {
	for _, key := range []string{string(r.library) + "/" + name, name} {
		if text, ok := explanations()[key]; ok {
			return text
		}
	}
	for i := len(name) - 1; i > 0; i-- {
		if text, ok := explanations()[name[:i]+"*"]; ok {
			return text
		}
	}
	return ""
}
