package store

// A search finds what a page shows of a row. The search column holds only its sentences and
// subject, so the rest is read from its other columns and its body. These conditions take the
// search in ?4, and read a hyphen as a space, since a page shows "slow-poll" as "Slow poll".
var (
	findingsFound = `instr(search, ?4) OR ` + holdsSearch(`iif(verdict = '', cause, verdict)`) +
		` OR ` + holdsSearch(`CASE severity WHEN 2 THEN 'warning' WHEN 3 THEN 'critical' END`) +
		` OR ` + bodyHoldsSearch(`key IN ('member', 'host', 'pod', 'node') OR path = '$.groups'`)
	eventsFound = `instr(search, ?4) OR ` + holdsSearch(`kind`) + ` OR ` + bodyHoldsSearch(`key NOT IN ('at', 'end')`)
)

func holdsSearch(text string) string {
	return `instr(replace(lower(` + text + `), '-', ' '), replace(CAST(?4 AS TEXT), '-', ' '))`
}

// bodyHoldsSearch looks at the strings of the body that fields selects. It parses only a body
// that holds the search somewhere.
func bodyHoldsSearch(fields string) string {
	return `CASE WHEN ` + holdsSearch(`body`) + ` AND json_valid(body) THEN EXISTS (
		SELECT 1 FROM json_tree(body) WHERE type = 'text' AND (` + fields + `) AND ` + holdsSearch(`atom`) + `) END`
}
