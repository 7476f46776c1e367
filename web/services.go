package web

import (
	"slices"

	"github.com/rackpulse/rackpulse/internal/history"
	"github.com/rackpulse/rackpulse/internal/insight"
	"github.com/rackpulse/rackpulse/web/internal/format"
	"github.com/rackpulse/rackpulse/web/internal/query"
	"github.com/rackpulse/rackpulse/web/internal/summary"
	"github.com/rackpulse/rackpulse/web/internal/table"
	"github.com/rackpulse/rackpulse/web/internal/ui"
	"github.com/rackpulse/rackpulse/web/internal/view"
)

func services(r *request) (ui.Page, error) {
	all := summary.AllServices(r.View)
	switch {
	case len(all) > 0:
		return ui.Page{
			Answer: summary.Services(r.Cluster, all),
			Body:   ui.Table("Services", "Worst first. A search also finds their groups and pods.", view.ServiceTable(r.Scope, all)),
		}, nil
	case r.Team != "":
		return ui.Page{Answer: summary.NoneOfTeam(r.Team, "service"), Body: view.HowToGetServices(r.Scope)}, nil
	}
	answer := summary.Answer{Status: format.Unknown, Text: "No service is known", Detail: "A service is the application that runs a group or a producer."}
	return ui.Page{Answer: answer, Body: view.HowToGetServices(r.Scope)}, nil
}

func (s *server) service(r *request) (ui.Page, error) {
	found, err := namedService(r)
	if err != nil {
		return ui.Page{}, err
	}
	v := &view.Service{Service: found, Reads: found.Reads(), Writes: found.Writes(r.Whole), History: s.serviceHistory(r, found)}
	v.Events = s.serviceEvents(r, found, slices.Concat(v.Reads, v.Writes))
	v.Cost, err = s.serviceCost(r, found)
	s.checkHistory(r, err)
	return ui.Page{Subject: found.String(), Answer: found.Answer(), HasRange: true, Body: view.ServicePage(r.Scope, v)}, nil
}

func namedService(r *request) (*summary.Service, error) {
	name, err := r.required("name")
	if err != nil {
		return nil, err
	}
	found, err := summary.FindService(r.Whole, name)
	if err == nil && found == nil {
		err = &notFoundError{"There is no service " + format.Name(name), "A service is listed only while a group, topic or producer belongs to it."}
	}
	return found, err
}

// serviceEvents reads the changes to a service's groups and to topics. It returns nil if there are neither.
func (s *server) serviceEvents(r *request, service *summary.Service, topics []string) *table.List[insight.Event] {
	changes := history.EventQuery{Topics: topics}
	for i := range service.Part.Groups {
		changes.Groups = append(changes.Groups, service.Part.Groups[i].Name)
	}
	if len(changes.Groups)+len(changes.Topics) == 0 { // an empty query would select every change
		return nil
	}
	events, err := s.events(r, "changes", changes, query.Filter{})
	s.checkHistory(r, err)
	return events
}

// serviceHistory reads the lag and timers of the service's worst groups, keyed by name.
func (s *server) serviceHistory(r *request, service *summary.Service) view.History {
	series, err := s.seriesOfEach(r, worstGroups(service.Part), history.GroupLag, history.GroupPollGap, history.GroupHeartbeatAge)
	s.checkHistory(r, err)
	return view.NewHistory(r.Window, series)
}

// serviceCost uses the cost page's default range unless one was chosen, so that the two agree.
func (s *server) serviceCost(r *request, service *summary.Service) (*view.ServiceCost, error) {
	window, err := query.ParseWindow(r.URL.Query(), r.Now, costRange)
	if err != nil {
		return nil, err
	}
	billed, err := s.billing(r, window.Range)
	if err != nil {
		return nil, err
	}
	bill := billed.Bill("").ForService(service.Service)
	return &view.ServiceCost{
		Costs:   summary.Costs{Bill: bill, RangeNote: summary.WidenedRange(window.Range, bill.Range)},
		Plan:    billed.Plan(&bill).ForService(service.Service),
		Address: r.address(r.http.URL.Path),
	}, nil
}
