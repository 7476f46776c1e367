package ui

// Section is an entry of the navigation.
type Section struct {
	Title string
	Path  string // relative to the cluster's path
	icon  string // SVG path data, 16 by 16
}

var (
	Overview     = Section{"Overview", "", "M2.5 2.5h4.5v4.5h-4.5zM9.5 2.5h4v4.5h-4zM2.5 9.5h4.5v4h-4.5zM9.5 9.5h4v4h-4z"}
	Triage       = Section{"Triage", "/triage", "M3.5 14V2.5h9l-2 3.2 2 3.3h-9"}
	Alerts       = Section{"Alerts", "/alerts", "M2.5 11.5h11L12 9V6.2a4 4 0 0 0-8 0V9zM6.5 13.8h3"}
	Timeline     = Section{"Timeline", "/timeline", "M8 2a6 6 0 1 0 0 12A6 6 0 0 0 8 2zM8 5v3.2l2.2 1.3"}
	Groups       = Section{"Groups", "/groups", "M6 3a2.2 2.2 0 1 0 0 4.4A2.2 2.2 0 0 0 6 3zM1.8 13c.4-4.4 8-4.4 8.4 0M10.8 3.2c2.2.6 2.2 3.4 0 4M12 9.8c1.3.5 2 1.6 2.2 3.2"}
	Heartbeats   = Section{"Heartbeats", "/heartbeats", "M1.5 8.5h3l1.8-5 3.2 9 1.8-4h3.2"}
	Polls        = Section{"Poll gaps", "/polls", "M2 3.5v9M14 3.5v9M4.5 8h7M6.2 6.2 4.5 8l1.7 1.8M9.8 6.2 11.5 8l-1.7 1.8"}
	Coordinators = Section{"Coordinators", "/coordinators", "M6 2h4v3.5H6zM1.5 10.5h4V14h-4zM10.5 10.5h4V14h-4zM8 5.5V8M3.5 10.5V8h9v2.5"}
	Cost         = Section{"Cross-zone cost", "/cost", "M2.5 5h11M11 2.5 13.5 5 11 7.5M13.5 11h-11M5 8.5 2.5 11 5 13.5"}
	Reports      = Section{"Reports", "/reports", "M4 2h5.5l3 3v9H4zM9.5 2v3h3M6.2 8.5h4M6.2 11h4"}
	Batching     = Section{"Batching", "/batching", "M8 2 2 5l6 3 6-3zM2 8l6 3 6-3M2 11l6 3 6-3"}
	Producers    = Section{"Producers", "/producers", "M14 2 2 6.8l4.8 2.4L9.2 14zM14 2 6.8 9.2"}
	ConfigCheck  = Section{"Check a config", "/config-check", "M2.5 4h11M2.5 8h5M2.5 12h3.5M8.5 11l1.9 1.9 3.3-4.2"}
	Teams        = Section{"Teams", "/teams", "M2.5 13.5v-8l5-3v11M7.5 6.5h6v7M1.5 13.5h13M10.5 9v.1M10.5 11.2v.1"}
	Services     = Section{"Services", "/services", "M8 1.8 2.5 4.8v6.4l5.5 3 5.5-3V4.8zM2.5 4.8 8 7.8l5.5-3M8 7.8v6.4"}
	Topics       = Section{"Topics", "/topics", "M2.5 4h11M2.5 8h7M2.5 12h9"}
	Brokers      = Section{"Brokers", "/brokers", "M2.5 2.5h11V7h-11zM2.5 9h11v4.5h-11zM5 4.8h.1M5 11.3h.1"}
	Placement    = Section{"Placement", "/placement", "M2 3h12v10H2zM6 3v10M10 3v10M4 6v.1M8 8v.1M12 10v.1"}
	Search       = Section{"Search", "/search", ""}
	Manual       = Section{"Manual", "/manual/for-teams.md", "M8 4.2C6.6 3 4.4 2.8 2 3v9.5c2.4-.2 4.6 0 6 1.2 1.4-1.2 3.6-1.4 6-1.2V3c-2.4-.2-4.6 0-6 1.2zM8 4.2v9.5"}
	Sources      = Section{"Data sources", "/sources", "M6 2v3M10 2v3M4 5h8v2.5a4 4 0 0 1-8 0zM8 11.5V14"}
)

var navigation = []struct {
	heading  string
	sections []Section
}{
	{"", []Section{Overview, Triage, Alerts, Timeline, Teams, Services}},
	{"Consumers", []Section{Groups, Heartbeats, Polls, Coordinators}},
	{"Efficiency", []Section{Cost, Reports, Batching, Producers, ConfigCheck}},
	{"Cluster", []Section{Topics, Brokers, Placement, Sources, Manual}},
}
