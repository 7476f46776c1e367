package clientmetrics

import (
	"cmp"
	"strings"
)

// keptSeparator ends each name and value in Labels.kept. It is no part of valid UTF-8.
const keptSeparator = "\xff"

// SetLabel is like [Labels.Set], and also keeps the label if it is one of r.Keep.
func (r *Reading) SetLabel(l *Labels, name, value []byte) {
	l.Set(name, value)
	for _, wanted := range r.Keep {
		if wanted == string(name) && len(value) > 0 && len(value) <= MaxLabelBytes && keptValue(l.kept, wanted) == "" {
			l.kept += wanted + keptSeparator + strings.ToValidUTF8(string(value), "\ufffd") + keptSeparator
		}
	}
}

// Label returns the value of a label in [Reading.Keep], or "". Namespace, pod and zone
// also come from the other spellings of those labels, and from the process's labels.
func (r *Report) Label(name string) string {
	value := keptValue(r.kept, name)
	switch at := r.labels.Location; name {
	case "namespace":
		return cmp.Or(at.Namespace, value)
	case "pod":
		return cmp.Or(at.Pod, value)
	case "zone":
		return cmp.Or(at.Zone, value)
	}
	return value
}

func keptValue(kept, name string) string {
	for kept != "" {
		var key, value string
		key, kept, _ = strings.Cut(kept, keptSeparator)
		value, kept, _ = strings.Cut(kept, keptSeparator)
		if key == name {
			return value
		}
	}
	return ""
}
