package analysis_test

import (
	"fmt"
	"net/netip"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/rackpulse/rackpulse/internal/analysis"
	"github.com/rackpulse/rackpulse/internal/attribution"
	"github.com/rackpulse/rackpulse/internal/cluster"
)

// TestScenarios runs the files in testdata, whose README describes the language.
func TestScenarios(t *testing.T) {
	files, err := filepath.Glob("testdata/*.scenario")
	if err != nil || len(files) == 0 {
		t.Fatalf("no scenario files: %v", err)
	}
	for _, file := range files {
		t.Run(filepath.Base(file), func(t *testing.T) {
			var diagnoses recording
			for _, s := range readScenarios(t, file) {
				diagnoses.begin(s.title)
				t.Run(s.title, func(t *testing.T) {
					r := runner{t: t, sim: newSim(), diagnoses: &diagnoses}
					for _, r.line = range s.lines {
						r.do()
					}
					if r.checks == 0 {
						t.Fatal("the scenario checks nothing")
					}
				})
			}
			diagnoses.compare(t, strings.TrimSuffix(file, "scenario")+"diagnoses")
		})
	}
}

type scenario struct {
	title string
	lines []line
}

// line is a command: words, then key=value options.
type line struct {
	where   string
	words   []string
	options [][2]string
}

var token = regexp.MustCompile(`(?:[^\s"]|"[^"]*")+`)

// readScenarios expands a title that ends in "[a|b]" to one scenario for each
// alternative, which stands in for $1 in its lines.
func readScenarios(t *testing.T, file string) []scenario {
	t.Helper()
	text, err := os.ReadFile(file)
	if err != nil {
		t.Fatal(err)
	}
	var all []scenario
	var variants []string
	for n, source := range strings.Split(string(text), "\n") {
		if title, ok := strings.CutPrefix(source, "scenario "); ok {
			title, alternatives, _ := strings.Cut(strings.TrimSuffix(title, "]"), " [")
			variants = strings.Split(alternatives, "|")
			for _, v := range variants {
				all = append(all, scenario{title: strings.TrimSpace(title + " " + v)})
			}
			continue
		}
		source, _, _ = strings.Cut(source, "#")
		for i, v := range variants {
			l := line{where: fmt.Sprintf("%s:%d", file, n+1)}
			for _, word := range token.FindAllString(strings.ReplaceAll(source, "$1", v), -1) {
				if key, value, ok := strings.Cut(word, "="); ok {
					l.options = append(l.options, [2]string{key, strings.Trim(value, `"`)})
				} else {
					l.words = append(l.words, word)
				}
			}
			if s := &all[len(all)-len(variants)+i]; len(l.words) > 0 {
				s.lines = append(s.lines, l)
			}
		}
	}
	return all
}

type runner struct {
	*sim
	t      *testing.T
	line   line
	checks int

	diagnoses *recording
}

func (r *runner) fail(format string, args ...any) {
	r.t.Fatalf("%s: %s", r.line.where, fmt.Sprintf(format, args...))
}

func (r *runner) number(text string) float64 {
	n, err := strconv.ParseFloat(text, 64)
	if err != nil {
		r.fail("%v", err)
	}
	return n
}

func (r *runner) duration(text string) time.Duration {
	d, err := time.ParseDuration(text)
	if err != nil {
		r.fail("%v", err)
	}
	return d
}

func (r *runner) topicPartition(label string) cluster.TopicPartition {
	i := strings.LastIndex(label, "-")
	return cluster.TopicPartition{Topic: label[:i], Partition: int32(r.number(label[i+1:]))}
}

func (r *runner) do() {
	verb, args := r.line.words[0], r.line.words[1:]
	switch verb {
	case "run":
		r.run(args[0], func() bool { return false })
	case "expect", "within", "throughout":
		r.check(verb, args)
	case "topic", "write", "marker", "open-transaction", "delete-before", "recreate":
		r.changeLog(verb, args)
	case "k8s":
		r.changeKubernetes(args[0], args[1:])
	case "tier", "quota", "throttle-time", "throttled-by":
		r.changeLimits(verb, args)
	case "group":
		r.configureGroup(args[0])
	case "commit":
		r.group(args[0]).commit(r.topicPartition(args[1]), int64(r.number(args[2])), r.now)
	case "start", "set", "close", "kill", "hang", "sleep", "pause", "resume":
		r.changeClient(verb, args[0], args[1], args[2:])
	default:
		r.changeCluster(verb, args)
	}
}

// run reports whether done came true within the span.
func (r *runner) run(span string, done func() bool) bool {
	for end := r.now.Add(r.duration(span)); r.now.Before(end); {
		r.cycle()
		r.diagnoses.add(r.latest)
		r.traffic = append(r.traffic, r.latest.Traffic...)
		if done() {
			return true
		}
	}
	return false
}

func (r *runner) changeCluster(verb string, args []string) {
	switch verb {
	case "interval":
		r.settings.Interval = r.duration(args[0])
	case "with":
	case "without":
		r.without[args[0]] = true
	case "subnet":
		r.settings.Zones.Subnets = append(r.settings.Zones.Subnets, attribution.Subnet{Prefix: netip.MustParsePrefix(args[0]), Zone: args[1]})
	case "broker":
		r.down[int32(r.number(args[0]))] = args[1] == "down"
	case "reader-behind":
		r.logDelay = r.duration(args[0])
	case "reader-ahead":
		r.logLead = r.duration(args[0])
	case "outage": // nothing runs, and nothing is seen
		r.now = r.now.Add(r.duration(args[0]))
		for _, g := range r.groups {
			for _, c := range g.clients {
				c.lastHeartbeat, c.lastPoll, c.pollBegan = r.now, r.now, r.now
			}
		}
	case "meanwhile": // time passes within a cycle
		for range r.duration(args[0]) / time.Second {
			r.second()
		}
	case "restart":
		r.restart()
	default:
		r.fail("unknown command %q", verb)
	}
}

func (r *runner) restart() {
	if r.kubernetes != nil {
		r.kubernetes.forgetRemoved()
	}
	ledger, err := r.state.Ledger()
	if err != nil {
		r.fail("%v", err)
	}
	memory, err := r.state.Memory()
	if err != nil {
		r.fail("%v", err)
	}
	r.state, err = analysis.Restore(nil, ledger, memory, r.latest.Findings)
	if err != nil {
		r.fail("%v", err)
	}
	r.logSince = r.now
}

func (r *runner) changeLog(verb string, args []string) {
	switch verb {
	case "topic":
		r.configureTopic(args[0])
	case "write":
		r.topics[args[0]].write(int(r.number(args[1])))
	case "recreate":
		r.createTopic(args[0], len(r.topics[args[0]].partitions))
	case "marker":
		p := r.partition(r.topicPartition(args[0]))
		p.markers[p.end], p.openAt = true, cluster.Maybe[int64]{}
		p.end++
	case "open-transaction":
		p := r.partition(r.topicPartition(args[0]))
		p.openAt = cluster.Some(p.end)
	case "delete-before":
		r.partition(r.topicPartition(args[0])).start = int64(r.number(args[1]))
	}
}

func (r *runner) configureTopic(name string) {
	t := r.topics[name]
	if t == nil {
		t = r.createTopic(name, 1)
	}
	for _, o := range r.line.options {
		switch key, value := o[0], o[1]; key {
		case "partitions":
			t.grow(int(r.number(value)))
		case "rate":
			rate := r.number(value)
			t.rate = func(time.Time) float64 { return rate }
		case "replicas":
			t.replicas = int(r.number(value))
		case "retention":
			t.config.Retention = r.duration(value)
		case "cleanup":
			t.config.Compacted = value == "compact"
		default:
			r.fail("unknown option %q", key)
		}
	}
}

func (r *runner) configureGroup(name string) {
	g := r.group(name)
	for _, o := range r.line.options {
		switch key, value := o[0], o[1]; key {
		case "type":
			g.kind = cluster.GroupType(value)
		case "protocol":
			g.protocolType = value
		case "assignor":
			g.assignor = value
		case "rejoin":
			g.rejoin = r.duration(value)
		case "coordinator":
			g.coordinator = int32(r.number(value))
		case "job":
			r.settings.Jobs = append(r.settings.Jobs, analysis.Job{Group: name, Every: r.duration(value)})
		default:
			r.fail("unknown option %q", key)
		}
	}
}

func (r *runner) changeClient(verb, group, name string, args []string) {
	g := r.group(group)
	c := g.clients[name]
	switch verb {
	case "start":
		if c != nil && c.memberID != "" { // the dead process stays a member until its session ends
			g.clients[c.memberID] = c
		}
		c = newSimClient(group, name, args[0])
		g.clients[name] = c
		r.configureClient(c, args)
	case "set":
		r.configureClient(c, args)
	case "close":
		c.close(g, r.now)
	case "kill":
		c.running = false
	case "hang":
		c.busyUntil = r.now.AddDate(1, 0, 0)
	case "sleep":
		c.busyUntil = r.now.Add(r.duration(args[0]))
	case "pause", "resume":
		c.paused[r.topicPartition(args[0])] = verb == "pause"
	}
}

func (r *runner) configureClient(c *simClient, flags []string) {
	c.metrics = c.metrics || slices.Contains(flags, "metrics")
	c.configureExporter(flags)
	c.blocks = c.blocks || slices.Contains(flags, "blocks")
	durations := map[string]*time.Duration{
		"session": &c.session, "poll-limit": &c.pollLimit, "commit-every": &c.commitEvery, "record-time": &c.recordTime,
	}
	texts := map[string]*string{"id": &c.clientID, "host": &c.host, "rack": &c.rack, "instance": &c.instance}
	for _, o := range r.line.options {
		switch key, value := o[0], o[1]; {
		case durations[key] != nil:
			*durations[key] = r.duration(value)
		case texts[key] != nil:
			*texts[key] = value
		case key == "topics":
			c.topics = strings.Split(value, ",")
		case key == "speed":
			c.speed = int64(r.number(value))
		default:
			r.fail("unknown option %q", key)
		}
	}
}
