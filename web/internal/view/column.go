package view

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/a-h/templ"

	"github.com/rackpulse/rackpulse/internal/cluster"
	"github.com/rackpulse/rackpulse/internal/human"
	"github.com/rackpulse/rackpulse/internal/insight"
	"github.com/rackpulse/rackpulse/web/internal/format"
	"github.com/rackpulse/rackpulse/web/internal/table"
	"github.com/rackpulse/rackpulse/web/internal/ui"
)

// nameColumn links each name to href(name), unless that is empty.
func nameColumn[T any](title string, name func(*T) string, href func(string) string) table.Column[T] {
	return linkColumn(title, name, func(row *T) string { return href(name(row)) })
}

// linkColumn is nameColumn for a link that needs more of the row than its name.
func linkColumn[T any](title string, name, href func(*T) string) table.Column[T] {
	return table.Column[T]{Title: title, Text: name, Cell: func(row *T) templ.Component { return ui.Name(name(row), href(row)) }}
}

// withNote puts a line of small text under each cell of a column.
func withNote[T any](column table.Column[T], note func(*T) string) table.Column[T] {
	cell := column.Cell
	column.Cell = func(row *T) templ.Component { return ui.WithNote(cell(row), note(row)) }
	return column
}

// withDetail is withNote, and adds the note to the CSV file under title. A search finds it too.
func withDetail[T any](column table.Column[T], title string, note func(*T) string) table.Column[T] {
	return withFields(withNote(column, note), table.TextField(title, note))
}

// withFields adds what else a column's cells show to the end of the CSV file.
func withFields[T any](column table.Column[T], fields ...table.Field[T]) table.Column[T] {
	column.Appended = slices.Concat(column.Appended, fields)
	return column
}

// withExportedNote is withNote, with the note in the CSV file too. The column must have a Value.
func withExportedNote[T any](column table.Column[T], note func(*T) string) table.Column[T] {
	value := column.Value
	column.Value = func(row *T) string { return joinWords(value(row), note(row)) }
	return withNote(column, note)
}

func noLink(string) string { return "" }

func textColumn[T any](title string, text func(*T) string, show func(string) templ.Component) table.Column[T] {
	return table.Column[T]{Title: title, Text: text, Cell: func(row *T) templ.Component { return show(text(row)) }}
}

// unsortedColumn is textColumn for text that is not sorted.
func unsortedColumn[T any](title string, text func(*T) string, show func(string) templ.Component) table.Column[T] {
	return table.Column[T]{Title: title, Value: text, Cell: func(row *T) templ.Component { return show(text(row)) }}
}

// numberColumn shows text. It sorts by number, which the CSV file holds.
func numberColumn[T any](title string, text func(*T) string, number func(*T) (float64, bool)) table.Column[T] {
	column := unsortedColumn(title, text, ui.Text)
	column.Right, column.Number, column.Fields = true, number, []table.Field[T]{table.NumberField(title, number)}
	return column
}

// badgeColumn shows a status with its label, and sorts by the status.
func badgeColumn[T any](title string, badge func(*T) (format.Status, string)) table.Column[T] {
	return table.Column[T]{
		Title:  title,
		Number: func(row *T) (float64, bool) { status, _ := badge(row); return float64(status), true },
		Value:  func(row *T) string { _, label := badge(row); return label },
		Cell:   func(row *T) templ.Component { return ui.Badge(badge(row)) },
	}
}

// joinWords joins parts, which may be empty, with single spaces.
func joinWords(parts ...string) string {
	return strings.Join(strings.Fields(strings.Join(parts, " ")), " ")
}

func countColumn[T any](title string, count func(*T) int) table.Column[T] {
	return table.Column[T]{
		Title:  title,
		Right:  true,
		Number: func(row *T) (float64, bool) { return float64(count(row)), true },
		Fields: []table.Field[T]{countField(title, count)},
		Cell: func(row *T) templ.Component {
			if count(row) == 0 {
				return ui.Muted("0")
			}
			return ui.Text(format.Int(count(row)))
		},
	}
}

func countField[T any](title string, count func(*T) int) table.Field[T] {
	return table.NumberField(title, func(row *T) (float64, bool) { return float64(count(row)), true })
}

// flags returns the labels of badges as one text, for a CSV file.
func flags(badges []badge) string {
	labels := make([]string, len(badges))
	for i, b := range badges {
		labels[i] = b.label
	}
	return strings.Join(labels, ", ")
}

// badge is a status with its label.
type badge struct {
	status format.Status
	label  string
}

func figureColumn[T any, N table.Number](title string, figure func(*T) cluster.Figure[N], text func(N) string) table.Column[T] {
	return table.Column[T]{
		Title: title,
		Right: true,
		Number: func(row *T) (float64, bool) {
			v, known := figure(row).Get()
			return float64(v), known
		},
		Cell:   func(row *T) templ.Component { return ui.Figure(format.Of(figure(row), text)) },
		Fields: table.FigureFields(title, figure),
	}
}

func durationColumn[T any](title string, figure func(*T) cluster.Figure[time.Duration]) table.Column[T] {
	return figureColumn(title, figure, human.Duration)
}

func wordColumn[T any](title string, figure func(*T) cluster.Figure[string]) table.Column[T] {
	return table.Column[T]{
		Title: title,
		Text:  func(row *T) string { return figure(row).Value },
		Value: func(row *T) string { return cmp.Or(figure(row).Value, format.UnknownText) },
		Cell:  func(row *T) templ.Component { return ui.Figure(format.Of(figure(row), human.Text)) },
	}
}

// timerColumn sorts by how near the limit a timer has come.
func timerColumn[T any](title string, timer func(*T) insight.Timer) table.Column[T] {
	return table.Column[T]{
		Title:  title,
		Right:  true,
		Number: func(row *T) (float64, bool) { return timer(row).Used() },
		Cell:   func(row *T) templ.Component { return ui.Timer(timer(row)) },
		Fields: append(
			table.FigureFields(title, func(row *T) cluster.Figure[time.Duration] { return timer(row).Worst }),
			table.FigureFields(title+" limit", func(row *T) cluster.Figure[time.Duration] { return timer(row).Limit })...),
	}
}

func agoColumn[T any](title string, now time.Time, at func(*T) time.Time) table.Column[T] {
	return table.Column[T]{
		Title:  title,
		Right:  true,
		Number: func(row *T) (float64, bool) { return float64(at(row).UnixMilli()), !at(row).IsZero() },
		Cell: func(row *T) templ.Component {
			if at(row).IsZero() {
				return ui.Muted("never")
			}
			return ui.Ago(at(row), now)
		},
		Fields: []table.Field[T]{table.TimeField(title, at)},
	}
}

// sortValue is -1 for an unknown figure, so that it sorts last in descending order.
func sortValue[N table.Number](f cluster.Figure[N]) N {
	if !f.Known() {
		return -1
	}
	return f.Value
}
