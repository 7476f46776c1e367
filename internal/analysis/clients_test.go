package analysis_test

import (
	stdcmp "cmp"
	"fmt"
	"net/netip"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/rackpulse/rackpulse/internal/analysis"
	"github.com/rackpulse/rackpulse/internal/attribution"
	"github.com/rackpulse/rackpulse/internal/cluster"
	"github.com/rackpulse/rackpulse/internal/insight"
)

// withClients analyses one group whose members, m0 and on, are at those hosts and
// all have the client id "app".
func withClients(state *analysis.State, at time.Time, hosts []string, clients ...cluster.Client) *insight.Cluster {
	g := cluster.Group{Name: "g", Type: cluster.ClassicGroup, State: cluster.StateStable, MembersKnown: true, CommitsKnown: true}
	for i, host := range hosts {
		g.Members = append(g.Members, cluster.Member{ID: fmt.Sprint("m", i), ClientID: "app", Host: host})
	}
	for i := range clients {
		clients[i].ID, clients[i].Role, clients[i].At = stdcmp.Or(clients[i].ID, "app"), cluster.Consumer, at
	}
	return state.Step(
		&cluster.Snapshot{At: at, Brokers: []cluster.Broker{{ID: 1, Rack: "az-1"}, {ID: 2, Rack: "az-2"}}, Groups: []cluster.Group{g}, Clients: clients},
		analysis.Settings{
			Interval: 10 * time.Second,
			Zones:    attribution.Zones{Subnets: []attribution.Subnet{{Prefix: netip.MustParsePrefix("10.0.0.0/8"), Zone: "az-1"}}},
			Teams:    attribution.Teams{{Name: "Shop", Pods: []string{"shop/*"}}},
		},
	)
}

func TestClientsJoinTheirMembers(t *testing.T) {
	at := func(source, host string) cluster.Client { return cluster.Client{Source: source, Hosts: []string{host}} }
	with := func(c cluster.Client, change func(*cluster.Client)) cluster.Client { change(&c); return c }
	for name, c := range map[string]struct {
		hosts   []string
		clients []cluster.Client
		want    map[string]string // member id to source
	}{
		"by host": {
			[]string{"10.0.0.1", "10.0.0.2"}, []cluster.Client{at("b", "10.0.0.2"), at("a", "10.0.0.1")}, map[string]string{"m0": "a", "m1": "b"},
		},
		"not between two members on a host":   {[]string{"10.0.0.1", "10.0.0.1"}, []cluster.Client{at("a", "10.0.0.1")}, nil},
		"not between two clients on a host":   {[]string{"10.0.0.1"}, []cluster.Client{at("a", "10.0.0.1"), at("b", "10.0.0.1")}, nil},
		"not to the same client id elsewhere": {[]string{"10.0.0.1"}, []cluster.Client{at("a", "10.0.0.2")}, nil},
		"not to a member of another group": {
			[]string{"10.0.0.1"}, []cluster.Client{with(at("a", "10.0.0.1"), func(c *cluster.Client) { c.Group = "other" })}, nil,
		},
		"by member id, whatever the host": {
			[]string{"10.0.0.1", "10.0.0.1"}, []cluster.Client{with(at("a", "10.9.9.9"), func(c *cluster.Client) { c.MemberID = "m1" })}, map[string]string{"m1": "a"},
		},
		"not by the member id of another client": {
			[]string{"10.0.0.1"}, []cluster.Client{with(at("a", "10.0.0.1"), func(c *cluster.Client) { c.ID, c.MemberID = "other", "m0" })}, nil,
		},
		"member id outranks host": {
			[]string{"10.0.0.1"}, []cluster.Client{at("a", "10.0.0.1"), with(at("b", "10.0.0.1"), func(c *cluster.Client) { c.MemberID = "m0" })}, map[string]string{"m0": "b"},
		},
		"through NAT, if it heartbeats and its id is unique": {
			[]string{"10.0.0.1"}, []cluster.Client{with(at("a", "10.9.9.9"), func(c *cluster.Client) { c.LastHeartbeat = cluster.Some(time.Second) })}, map[string]string{"m0": "a"},
		},
	} {
		t.Run(name, func(t *testing.T) {
			out := withClients(analysis.New(), time.Unix(1000, 0), c.hosts, c.clients...)
			var got map[string]string
			for _, m := range out.Groups[0].Members {
				if m.Metrics != "" && got == nil {
					got = map[string]string{}
				}
				if m.Metrics != "" {
					got[m.ID] = m.Metrics
				}
			}
			if diff := cmp.Diff(c.want, got); diff != "" || len(out.Unmatched) != len(c.clients)-len(c.want) {
				t.Errorf("%d unmatched; matches (-want +got):\n%s", len(out.Unmatched), diff)
			}
		})
	}
}

func TestAnAddressSharedThroughNATNamesNoZone(t *testing.T) {
	var clients []cluster.Client
	for i, zone := range []string{"az-2", "", ""} {
		clients = append(clients, cluster.Client{Source: fmt.Sprint(i), MemberID: fmt.Sprint("m", i), Labels: cluster.Labels{Pod: fmt.Sprint("pod-", i), Zone: zone}})
	}
	members := withClients(analysis.New(), time.Unix(1000, 0), []string{"10.0.0.1", "10.0.0.1", "10.0.0.1", "10.0.0.2"}, clients...).Groups[0].Members

	var got []string
	for _, m := range members {
		got = append(got, fmt.Sprintf("%s %t %s", m.ID, m.SharedAddress, show(m.Zone)))
	}
	if diff := cmp.Diff([]string{"m0 true az-2", "m1 true unknown", "m2 true unknown", "m3 false az-1"}, got); diff != "" {
		t.Error(diff)
	}
}

func TestASourceThatStopsReportingLosesItsFiguresButNotItsLabels(t *testing.T) {
	state, start, hosts := analysis.New(), time.Unix(1000, 0), []string{"10.0.0.1"}
	client := cluster.Client{Source: "a", Hosts: hosts, LastPoll: cluster.Some(time.Second), Labels: cluster.Labels{Pod: "pod-0"}}
	if m := withClients(state, start, hosts, client).Groups[0].Members[0]; m.Poll.Current.Evidence != cluster.Measured {
		t.Fatalf("the poll gap is %+v", m.Poll.Current)
	}
	m := withClients(state, start.Add(30*time.Second), hosts).Groups[0].Members[0]
	if m.Poll.Current.Known() || m.Metrics != "" || m.Labels.Pod != "pod-0" {
		t.Errorf("after 30 s of silence the member is %+v", m)
	}
}

func TestAPodNamesTheTeamEvenOnceItsMembersHaveLeft(t *testing.T) {
	state, start, hosts := analysis.New(), time.Unix(1000, 0), []string{"10.0.0.1"}
	client := cluster.Client{Source: "a", Hosts: hosts, Labels: cluster.Labels{Namespace: "shop", Pod: "app-0"}}
	running, stopped := withClients(state, start, hosts, client), withClients(state, start.Add(time.Minute), nil)
	if running.Groups[0].Team != "Shop" || stopped.Groups[0].Team != "Shop" {
		t.Errorf("the team is %q, and then %q", running.Groups[0].Team, stopped.Groups[0].Team)
	}
}

func TestAHeartbeatFromBeforeAMemberJoinedIsNoAlarm(t *testing.T) {
	state := analysis.New()
	step := func(second int64, members ...cluster.Member) insight.Group {
		at := time.Unix(second, 0)
		return state.Step(&cluster.Snapshot{
			At:      at,
			Groups:  []cluster.Group{{Name: "g", Type: cluster.ConsumerGroup, State: cluster.StateStable, Members: members, MembersKnown: true, CommitsKnown: true}},
			Clients: []cluster.Client{{ID: "app", Role: cluster.Consumer, At: at, Hosts: []string{"10.0.0.1"}, LastHeartbeat: cluster.Some(6 * time.Minute)}},
		}, analysis.Settings{Interval: 10 * time.Second}).Groups[0]
	}
	back := cluster.Member{ID: "m", ClientID: "app", Host: "10.0.0.1"}
	step(1000)
	if g := step(1010, back); g.Verdict == insight.HeartbeatLost || g.Heartbeat.Worst.Value > time.Minute {
		t.Errorf("the verdict is %s, with a heartbeat of %s", g.Verdict, g.Heartbeat.Worst.Value)
	}
	if g := step(1020, back); g.Verdict != insight.HeartbeatLost {
		t.Errorf("once a later report says the same, the verdict is %s", g.Verdict)
	}
}

func TestMembersAreRememberedWhileTheyCannotBeDescribed(t *testing.T) {
	state := analysis.New()
	withClients(state, time.Unix(1000, 0), []string{"10.0.0.1"})
	silent := &cluster.Snapshot{At: time.Unix(1010, 0), Groups: []cluster.Group{{Name: "g", Type: cluster.ClassicGroup}}}
	g := state.Step(silent, analysis.Settings{Interval: 10 * time.Second}).Groups[0]
	if len(g.Members) > 0 || len(g.LastMembers) != 1 || g.LastMembers[0].Host != "10.0.0.1" {
		t.Errorf("it has %+v, and had %+v", g.Members, g.LastMembers)
	}
}

func TestMetricsSupportVerdictsAndAdvice(t *testing.T) {
	hosts := []string{"10.0.0.1"}
	for want, client := range map[string]cluster.Client{
		"has sent no heartbeat for 40 s of its assumed 10 s to 45 s": {LastHeartbeat: cluster.Some(40 * time.Second)},
		"fetch.min.bytes=65536 and fetch.max.wait.ms=100":            {FetchesPerSecond: cluster.Some(200.0), FetchBytesAvg: cluster.Some(300.0)},
		"Consumer.MaxWaitTime=100 * time.Millisecond":                {Library: cluster.Sarama, FetchesPerSecond: cluster.Some(200.0), FetchBytesAvg: cluster.Some(300.0)},
	} {
		state := analysis.New()
		client.Hosts = hosts
		withClients(state, time.Unix(1000, 0), hosts)
		for i := range int64(5) {
			withClients(state, time.Unix(1010+10*i, 0), hosts)
		}
		if got := allText(withClients(state, time.Unix(1060, 0), hosts, client).Groups[0].Diagnosis); !strings.Contains(got, want) {
			t.Errorf("%q lacks %q", got, want)
		}
	}
}
