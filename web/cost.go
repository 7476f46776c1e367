package web

import (
	"github.com/rackpulse/rackpulse/internal/history"
	"github.com/rackpulse/rackpulse/internal/insight"
	"github.com/rackpulse/rackpulse/web/internal/billing"
	"github.com/rackpulse/rackpulse/web/internal/query"
	"github.com/rackpulse/rackpulse/web/internal/summary"
	"github.com/rackpulse/rackpulse/web/internal/ui"
	"github.com/rackpulse/rackpulse/web/internal/view"
)

// costRange is the default range of the cost page, and of the cost on the overview.
var costRange = query.LastDay

func (s *server) billing(r *request, span history.Range) (billing.Range, error) {
	return s.bills.Read(r.context(), s.Past, s.Price, r.Whole, span)
}

func (s *server) cost(r *request) (ui.Page, error) {
	if err := r.readWindow(costRange); err != nil {
		return ui.Page{}, err
	}
	billed, err := s.billing(r, r.Window.Range)
	if err != nil {
		return ui.Page{}, err
	}
	statement, err := billed.Statement(r.context(), r.Team)
	if err != nil {
		return ui.Page{}, err
	}
	costs := &summary.Costs{Bill: statement.Bill, RangeNote: summary.WidenedRange(r.Window.Range, statement.Range)}
	if r.Whole.Ignored.Any() {
		costs.RangeNote += " " + insight.IgnoredTrafficNote
	}
	toDo := billed.Plan(&statement.Bill).ForTeam(r.Team)
	page := ui.Page{Answer: costs.WithPlan(toDo), HasRange: true}
	if len(statement.Routes) == 0 {
		return page, nil
	}
	page.Present = "The savings plan is based on the present settings of clients."
	page.Body = view.CostPage(r.Scope, view.NewCost(r.Scope, statement, toDo), r.address(r.http.URL.Path))
	return page, nil
}
