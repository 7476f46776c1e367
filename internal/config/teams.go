package config

import (
	"errors"
	"fmt"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/rackpulse/rackpulse/internal/attribution"
)

func teams(dst *attribution.Teams) reader {
	lines := map[string]int{}
	return list(func(n node) error {
		var t attribution.Team
		err := keys{
			"name":    value(&t.Name, parseTeamName),
			"groups":  items(&t.Groups, pattern),
			"topics":  items(&t.Topics, pattern),
			"clients": items(&t.Clients, pattern),
			"pods":    items(&t.Pods, pattern),
			"former_names": values(&t.FormerNames, func(text string) ([]string, error) {
				name, err := parseTeamName(text)
				return []string{name}, err
			}),
		}.read(n)
		switch {
		case err != nil:
			return err
		case t.Name == "":
			return n.errorf("name is missing: give the team one")
		case len(t.Groups)+len(t.Topics)+len(t.Clients)+len(t.Pods)+len(t.FormerNames) == 0:
			return n.errorf("%q owns nothing: give it groups, topics, clients or pods", t.Name)
		}
		names := append([]string{t.Name}, t.FormerNames...)
		for _, name := range names {
			if line, taken := lines[strings.ToLower(name)]; taken {
				return n.errorf("the team on line %d is or was also named %q: merge the two, or use the name for only one of them", line, name)
			}
		}
		for _, name := range names {
			lines[strings.ToLower(name)] = n.Line
		}
		*dst = append(*dst, t)
		return nil
	})
}

func parseTeamName(text string) (string, error) {
	switch {
	case strings.EqualFold(text, attribution.Unattributed):
		return "", fmt.Errorf("%q is reserved for what no team owns", text)
	case !isShortLine(text):
		return "", errors.New("a team's name is one line of up to 64 characters")
	}
	return text, nil
}

func isShortLine(text string) bool {
	const longest = 64
	return utf8.RuneCountInString(text) <= longest && !strings.ContainsFunc(text, unicode.IsControl)
}

// pattern does not trim or split, because a group's name may hold spaces and commas.
func pattern(n node) (string, error) {
	text, err := n.text()
	switch {
	case err != nil:
	case text == "":
		err = n.errorf("this cannot be empty")
	case n.Style == 0 && strings.Contains(text, ","):
		err = n.errorf("write several patterns as a list in [brackets], or quote one that holds a comma")
	}
	return text, err
}
