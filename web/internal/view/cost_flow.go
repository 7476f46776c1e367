package view

import (
	"fmt"
	"slices"

	"github.com/rackpulse/rackpulse/internal/pricing"
	"github.com/rackpulse/rackpulse/web/internal/chart"
)

// flowZones returns the zones that traffic came from and went to.
func (c *Cost) flowZones() (from, to []string) {
	for i := range c.Flows {
		from, to = append(from, c.Flows[i].From), append(to, c.Flows[i].To)
	}
	slices.SortFunc(from, compareZones)
	slices.SortFunc(to, compareZones)
	return slices.Compact(from), slices.Compact(to)
}

func (c *Cost) flow(from, to string) *pricing.Line {
	i := slices.IndexFunc(c.Flows, func(f pricing.Flow) bool { return f.From == from && f.To == to })
	if i < 0 {
		return nil
	}
	return &c.Flows[i].Line
}

// flowShade is darker for a more expensive flow. Flows has the most expensive first.
func (c *Cost) flowShade(l *pricing.Line) string {
	if l.Billed == 0 {
		return "free"
	}
	return fmt.Sprintf("tint-%d", min(3*l.Billed/c.Flows[0].Billed, 2))
}

// flowChart draws the most expensive flows last, so that they are on top.
func (c *Cost) flowChart() chart.Flow {
	from, to := c.flowZones()
	f := chart.Flow{Label: "Bytes from zone to zone; the table beside it has the figures", Sources: zoneLabels(from), Targets: zoneLabels(to)}
	for _, flow := range slices.Backward(c.Flows) {
		class := "crosses"
		switch {
		case flow.From == "" || flow.To == "":
			class = "zone-unknown"
		case flow.From == flow.To:
			class = "stays"
		}
		f.Ribbons = append(f.Ribbons, chart.Ribbon{
			Source: slices.Index(from, flow.From), Target: slices.Index(to, flow.To), Amount: float64(flow.Bytes), Class: class,
			Title: fmt.Sprintf("%s to %s: %s, %s", zoneLabel(flow.From), zoneLabel(flow.To), c.AllTraffic(&flow.Line).Text, c.Cost(&flow.Line).Text),
		})
	}
	return f
}

func zoneLabels(zones []string) []string {
	labels := make([]string, len(zones))
	for i, zone := range zones {
		labels[i] = zoneLabel(zone)
	}
	return labels
}
