package analysis_test

import (
	"cmp"
	"fmt"
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/rackpulse/rackpulse/internal/analysis/thresholds"
	"github.com/rackpulse/rackpulse/internal/clientlib/advised"
	"github.com/rackpulse/rackpulse/internal/cluster"
	"github.com/rackpulse/rackpulse/internal/insight"
)

// libraryTruth is what a library's own source says. It takes nothing from package clientlib.
type libraryTruth struct {
	id                     cluster.Library // empty for one that Rackpulse has never heard of
	sim, assignor          string
	settings               string // the names that it has, after prefix
	prefix                 string
	kip848, metrics, ownID bool // whether it can have each
}

const (
	javaLikeNames = "session.timeout.ms heartbeat.interval.ms max.poll.interval.ms max.partition.fetch.bytes fetch.max.bytes " +
		"group.instance.id partition.assignment.strategy group.protocol auto.offset.reset enable.auto.commit"
	javaNames   = javaLikeNames + " max.poll.records"
	pythonNames = "session_timeout_ms heartbeat_interval_ms max_poll_interval_ms max_poll_records max_partition_fetch_bytes fetch_max_bytes " +
		"group_instance_id partition_assignment_strategy auto_offset_reset enable_auto_commit"
)

var libraryTruths = []libraryTruth{
	{id: cluster.Java, sim: "java", settings: javaNames, kip848: true, metrics: true, ownID: true},
	{id: cluster.Java, sim: "manual", settings: javaNames, kip848: true, metrics: true, ownID: true},
	{id: cluster.Streams, sim: "streams", assignor: "stream", settings: javaNames, prefix: "consumer.", metrics: true, ownID: true},
	{id: cluster.Connect, sim: "connect", settings: javaNames, prefix: "consumer.override.", metrics: true},
	{id: cluster.Librdkafka, sim: "librdkafka", settings: javaLikeNames, kip848: true, ownID: true},
	{id: cluster.KafkaPython, sim: "kafka-python", settings: pythonNames, ownID: true},
	{id: cluster.Aiokafka, sim: "aiokafka", assignor: "roundrobin", settings: pythonNames, ownID: true},
	{
		id: cluster.KafkaJS, sim: "kafkajs", assignor: "RoundRobinAssigner", ownID: true,
		settings: "sessionTimeout heartbeatInterval maxBytesPerPartition maxBytes fromBeginning",
	},
	{id: cluster.KafkaGo, sim: "kafka-go", settings: "SessionTimeout HeartbeatInterval", ownID: true},
	{
		id: cluster.FranzGo, sim: "franz-go", assignor: "cooperative-sticky", prefix: "kgo.", kip848: true, ownID: true,
		settings: "SessionTimeout HeartbeatInterval FetchMaxPartitionBytes FetchMaxBytes InstanceID Balancers",
	},
	{
		id: cluster.Sarama, sim: "sarama", prefix: "Consumer.", ownID: true,
		settings: "Group.Session.Timeout Group.Heartbeat.Interval Fetch.Default Fetch.MaxBytes Group.InstanceId Group.Rebalance.GroupStrategies Offsets.Initial",
	},
	{sim: "kafka-go", assignor: "roundrobin_v2"},
	{sim: "sarama", assignor: "roundrobin"},
}

func (l *libraryTruth) has(name string) bool {
	name, hasPrefix := strings.CutPrefix(name, l.prefix)
	return hasPrefix && slices.Contains(strings.Fields(l.settings), name)
}

// libraryCase is a group of one library, with one fault.
type libraryCase struct {
	*libraryTruth
	name, fault   string
	client        simClient // as each member started
	defaultID     bool
	tunedTimeouts bool
	identified    bool            // at any collection so far
	checked       map[string]bool // texts, most of which repeat
}

var libraryFaults = []string{"none", "kill", "hang", "slow", "restarts", "expiry"}

func addLibraryCase(s *sim, rng *rand.Rand, name string, truth *libraryTruth, fault string) *libraryCase {
	partitions := 2
	if fault == "kill" && rng.IntN(4) == 0 {
		partitions = 2 * thresholds.ManyPartitions
	}
	s.createTopic(name, partitions).rate = func(time.Time) float64 { return 20 }
	g, c := s.group(name), newSimClient(name, "", truth.sim)
	g.assignor = cmp.Or(truth.assignor, g.assignor)
	if truth.kip848 && rng.IntN(3) == 0 {
		g.kind, g.assignor = cluster.ConsumerGroup, "uniform"
	}
	lc := &libraryCase{libraryTruth: truth, name: name, fault: fault, defaultID: true, checked: map[string]bool{}}
	if truth.id == "" || truth.ownID && rng.IntN(2) == 0 {
		c.clientID, lc.defaultID = pick(rng, name+"-app", name+"-0", "consumer-1", "consumer-app-1"), false
	}
	if lc.tunedTimeouts = rng.IntN(3) == 0; lc.tunedTimeouts {
		c.session = pick(rng, 12*time.Second, 20*time.Second, time.Minute)
		if c.pollLimit > 0 {
			c.pollLimit = pick(rng, time.Minute, 2*time.Minute)
		}
		if c.rebalanceTimeout > 0 {
			c.rebalanceTimeout = pick(rng, c.rebalanceTimeout, c.session, 5*time.Minute)
		}
	}
	c.topics, c.metrics = []string{name}, truth.metrics && rng.IntN(3) == 0
	lc.client = *c
	lc.start(s, "a")
	lc.start(s, "b")
	return lc
}

func (lc *libraryCase) start(s *sim, member string) {
	c := lc.client
	c.name = lc.name + member
	c.host = c.name
	s.groups[lc.name].clients[c.name] = &c
}

// inject is called before each collection, counted from the start of the fault.
func (lc *libraryCase) inject(s *sim, collection int) {
	g := s.groups[lc.name]
	c := g.clients[lc.name+"a"]
	switch first := collection == 0; {
	case lc.fault == "kill" && first:
		c.running = false
	case lc.fault == "hang" && first:
		c.busyUntil = s.now.AddDate(1, 0, 0)
	case lc.fault == "slow" && first:
		c.recordTime = cmp.Or(c.pollLimit, 5*time.Minute) * 7 / 10 / 500
	case lc.fault == "restarts" && collection%2 == 0:
		c.close(g, s.now)
	case lc.fault == "restarts":
		lc.start(s, "a")
	case lc.fault == "expiry":
		c.speed = 1
		for _, p := range s.topics[lc.name].partitions {
			p.start = p.end
		}
	}
}

// forEachLibraryDiagnosis runs every library through every fault, with and without the
// offsets topic, and calls check for each group at each collection.
func forEachLibraryDiagnosis(t *testing.T, check func(lc *libraryCase, g *insight.Group) error) {
	const healthy, faulty = 8, 66 // collections
	for seed, offsetsTopic := range []bool{true, true, false} {
		s, rng := newSim(), rand.New(rand.NewPCG(uint64(seed), 3))
		s.without["offsets-topic"] = !offsetsTopic
		cases := map[string]*libraryCase{}
		for i := range libraryTruths {
			for _, fault := range libraryFaults {
				name := fmt.Sprint("g", len(cases))
				cases[name] = addLibraryCase(s, rng, name, &libraryTruths[i], fault)
			}
		}
		for collection := -healthy; collection < faulty; collection++ {
			for _, lc := range cases {
				if collection >= 0 {
					lc.inject(s, collection)
				}
			}
			s.cycle()
			for i := range s.latest.Groups {
				g := &s.latest.Groups[i]
				lc := cases[g.Name]
				if lc == nil {
					continue
				}
				lc.identified = lc.identified || slices.ContainsFunc(g.Members, func(m insight.Member) bool { return m.Library != "" })
				if err := check(lc, g); err != nil {
					t.Errorf("seed %d, collection %d: %s (%s as %q, fault %s): %v", seed, collection, lc.name, lc.sim, lc.client.clientID, lc.fault, err)
					delete(cases, g.Name)
				}
			}
		}
	}
}

// Package advised lists the settings that the lab gives to the real libraries.
func TestALibraryGetsOnlyItsOwnClaimsAndSettingsThatWereRun(t *testing.T) {
	t.Parallel()
	recognised, hadSettings := map[cluster.Library]bool{}, map[cluster.Library]bool{}
	forEachLibraryDiagnosis(t, func(lc *libraryCase, g *insight.Group) error {
		for i := range g.Members {
			m := &g.Members[i]
			recognised[m.Library] = recognised[m.Library] || !lc.defaultID
			if err := cmp.Or(lc.checkLimits(m), lc.checkNames(m.Poll.Limit.Basis)); err != nil {
				return err
			}
		}
		d := g.Diagnosis
		d.Advice = nil
		for _, step := range g.Advice {
			d.Advice = append(d.Advice, insight.Advice{Text: step.Text})
			hadSettings[lc.id] = hadSettings[lc.id] || len(step.Settings) > 0
			if err := lc.checkSettings(step.Settings); err != nil {
				return err
			}
		}
		return lc.checkNames(allText(d))
	})

	// Recognising and advising nothing would make no false claim either.
	for _, library := range []cluster.Library{cluster.Java, cluster.Streams, cluster.KafkaJS, cluster.Aiokafka, cluster.KafkaGo} {
		if !recognised[library] {
			t.Errorf("%s was never recognised under a client id of its own", library)
		}
	}
	for library := range advised.ByLibrary {
		if !hadSettings[library] {
			t.Errorf("%s was never advised a setting", library)
		}
	}
}

func (lc *libraryCase) checkSettings(settings []insight.Setting) error {
	for _, setting := range settings {
		switch {
		case !lc.identified || !lc.has(setting.Name):
			return fmt.Errorf("it is advised %s", setting.Name)
		case !advised.WasRun(lc.id, setting):
			return fmt.Errorf("no lab test runs %s=%s", setting.Name, setting.Value)
		}
	}
	return nil
}

func (lc *libraryCase) checkLimits(m *insight.Member) error {
	poll, session, c := m.Poll.Limit, m.Heartbeat.Limit, &lc.client
	switch {
	case m.Library != lc.id && (m.Library != "" || lc.defaultID):
		return fmt.Errorf("it is taken for %q", m.Library)
	case poll.Evidence == cluster.Measured && (m.Library == "" || c.rebalanceTimeout > 0 || poll.Value != c.pollLimit):
		return fmt.Errorf("its poll limit is measured as %s", poll.Value)
	case poll.Known() && c.pollLimit == 0 && (m.Library != "" || !lc.tunedTimeouts):
		return fmt.Errorf("it has no poll limit, and is given one of %s", poll.Value)
	case poll.Known() && !lc.tunedTimeouts && poll.Value != c.pollLimit:
		return fmt.Errorf("its poll limit is given as %s", poll.Value)
	case m.Library == "" && session.Evidence != cluster.Measured && (poll.Known() || session.Known() && session.Bound == cluster.Exact):
		return fmt.Errorf("it is unidentified, and is given a default: %s; %s", session.Basis, poll.Basis)
	}
	return nil
}

var (
	sentenceEnd = regexp.MustCompile(`\. `)
	settingWord = regexp.MustCompile(`\w+([._]\w+)*`)
)

// checkNames allows a setting's name for an identified library that has it, as Java's
// example, and for the group's own config on the broker.
func (lc *libraryCase) checkNames(text string) error {
	if lc.checked[text] {
		return nil
	}
	lc.checked[text] = true
	for _, sentence := range sentenceEnd.Split(text, -1) {
		if strings.Contains(sentence, "Java's") || strings.Contains(sentence, "in the Java client") || strings.Contains(sentence, "config of the group") {
			continue
		}
		for _, word := range settingWord.FindAllString(sentence, -1) {
			if anyLibrarysSetting[word] && (!lc.identified || !lc.has(word)) {
				return fmt.Errorf("%q names %s", sentence, word)
			}
		}
	}
	return nil
}

var anyLibrarysSetting = func() map[string]bool {
	names := map[string]bool{}
	for _, l := range libraryTruths {
		for name := range strings.FieldsSeq(l.settings) {
			names[l.prefix+name] = true
		}
	}
	return names
}()
