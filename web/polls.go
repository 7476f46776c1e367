package web

import (
	"github.com/rackpulse/rackpulse/web/internal/summary"
	"github.com/rackpulse/rackpulse/web/internal/ui"
	"github.com/rackpulse/rackpulse/web/internal/view"
)

func polls(r *request) (ui.Page, error) {
	rows := summary.Polls.Groups(r.Cluster)
	answer := summary.Polls.Headline(rows).Answer
	gaps, err := view.PollTable(r.Scope).ApplyTo(r.URL, rows)
	return ui.Page{
		Answer: answer,
		Body:   ui.Table("Poll gap against max.poll.interval.ms", "Each group's worst member. One that reaches the limit is evicted.", gaps),
	}, err
}
