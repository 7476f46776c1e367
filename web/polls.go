package web

import (
	"github.com/rackpulse/rackpulse/web/internal/summary"
	"github.com/rackpulse/rackpulse/web/internal/ui"
	"github.com/rackpulse/rackpulse/web/internal/view"
)

func polls(r *request) (ui.Page, error) {
	rows := summary.Polls.Groups(r.Cluster)
	return ui.Page{
		Answer: summary.Polls.Headline(rows).Answer,
		Body:   ui.Table("Poll gap against max.poll.interval.ms", "Each group's worst member. One that reaches the limit is evicted.", view.PollTable(r.Scope, rows)),
	}, nil
}
