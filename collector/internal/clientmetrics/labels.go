package clientmetrics

import (
	"cmp"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/rackpulse/rackpulse/internal/clientlib"
	"github.com/rackpulse/rackpulse/internal/cluster"
)

// Labels holds the recognized labels or attributes of a sample.
type Labels struct {
	clientLabels
	ClientID    string
	Topic, Node string
	Partition   string

	serviceInstance, host, pid string
	broker, scope              string // used only for names that follow a namespace
	statistic                  statistic
	kept                       string // see [Reading.SetLabel]
	// The "group" and "rack" labels are used only from a recipe, which is recognized
	// by its "library" label. Other exporters use those names for other things.
	recipe                bool
	plainGroup, plainRack string
	oversized             bool
	identityLocked        bool
}

// clientLabels are the labels that a [Report] keeps.
type clientLabels struct {
	Instance string // the process
	Handle   string // distinguishes clients with the same process and id
	Address  string

	Library                                cluster.Library
	Group, MemberID, GroupInstanceID, Rack string
	Location                               cluster.Labels

	pluginInstance, pluginBroker string
	pythonType                   bool
}

// Set stores one label, whichever way its name is written: client_id, clientId,
// clientid or client-id. It ignores unknown labels.
func (l *Labels) Set(name, value []byte) {
	if len(value) == 0 {
		return
	}
	field, overrides := l.field(name, value)
	switch {
	case field == nil || *field != "" && !overrides:
	case len(value) > MaxLabelBytes:
		l.oversized = true
	default:
		*field = strings.ToValidUTF8(string(value), "\ufffd")
	}
}

// LockIdentity stops later labels from overriding the identity that the broker plugin
// set on a resource, so that a client cannot impersonate another.
func (l *Labels) LockIdentity() { l.identityLocked = l.pluginInstance != "" }

// field returns the field that holds a label's value, and whether the label overrides
// a value already there. Labels that only indicate the client library are applied
// directly, and return nil.
func (l *Labels) field(name, value []byte) (field *string, overrides bool) {
	var buffer [48]byte
	switch string(normalizeName(buffer[:0], name)) {
	case "clientid":
		return &l.ClientID, false
	case "topic":
		return &l.Topic, true
	case "partition":
		return &l.Partition, true
	case "nodeid":
		return &l.Node, true
	case "broker", "brokerid":
		return &l.broker, true
	case "otelscopename":
		return &l.scope, true

	// These come from the broker plugin, which is trusted over the client.
	case "kafkaclientid":
		return &l.ClientID, !l.identityLocked
	case "kafkaclientaddress":
		return &l.Address, !l.identityLocked
	case "kafkaclientinstanceid":
		return &l.pluginInstance, !l.identityLocked
	case "kafkabrokerid":
		return &l.pluginBroker, !l.identityLocked

	case "instance":
		return &l.Instance, true
	case "exportedinstance":
		return &l.Handle, true
	case "serviceinstanceid":
		return &l.serviceInstance, false
	case "hostname":
		return &l.host, false
	case "processpid":
		return &l.pid, false
	case "podip", "k8spodip", "kubernetespodip", "metakubernetespodip":
		return &l.Address, false

	case "groupid", "consumergroup":
		return &l.Group, false
	case "group":
		return &l.plainGroup, false
	case "memberid", "groupmemberid":
		return &l.MemberID, false
	case "groupinstanceid":
		return &l.GroupInstanceID, false
	case "clientrack":
		return &l.Rack, false
	case "rack":
		return &l.plainRack, false

	case "pod", "podname", "kubernetespod", "kubernetespodname", "metakubernetespodname":
		return &l.Location.Pod, false
	case "k8spodname", "exportedpod":
		return &l.Location.Pod, true
	case "namespace", "kubernetesnamespace", "kubernetesnamespacename", "metakubernetesnamespace":
		return &l.Location.Namespace, false
	case "k8snamespacename", "exportednamespace":
		return &l.Location.Namespace, true
	case "zone", "az", "availabilityzone", "cloudavailabilityzone", "topologykubernetesiozone",
		"labeltopologykubernetesiozone", "failuredomainbetakubernetesiozone", "metaec2availabilityzone":
		return &l.Location.Zone, false
	case "zoneid", "azid", "availabilityzoneid", "topologyk8sawszoneid", "labeltopologyk8sawszoneid", "metaec2availabilityzoneid":
		return &l.Location.ZoneID, false

	case "library":
		l.recipe, l.Library = true, cmp.Or(libraries[string(normalizeName(buffer[:0], value))], l.Library)
	case "kafkaversion": // Micrometer's
		l.Library = cmp.Or(l.Library, cluster.Java)
	case "type":
		l.pythonType, l.statistic = string(value) == string(cluster.Producer), statisticOf(value)
	}
	return nil, false
}

// libraries maps a library's normalized id to the library.
var libraries = func() map[string]cluster.Library {
	byName := map[string]cluster.Library{}
	for _, l := range clientlib.All {
		byName[string(normalizeName(make([]byte, 0, len(l.ID)), []byte(l.ID)))] = l.ID
	}
	return byName
}()

// normalizeName appends name to buffer in lower case and without punctuation. It
// returns nil if the result would exceed the buffer's capacity.
func normalizeName(buffer, name []byte) []byte {
	for _, c := range name {
		switch {
		case c == '_' || c == '-' || c == '.' || c == '/':
		case len(buffer) == cap(buffer):
			return nil
		case 'A' <= c && c <= 'Z':
			buffer = append(buffer, c+'a'-'A')
		default:
			buffer = append(buffer, c)
		}
	}
	return buffer
}

// clean removes the changes that exporters make to the client id and node.
func (l *Labels) clean() {
	// Strimzi's rules let the rest of the MBean's name leak into the client id.
	if client, node, ok := strings.Cut(l.ClientID, ", node-id="); ok {
		l.ClientID, l.Node = client, node
	}
	if client, topic, ok := strings.Cut(l.ClientID, ", topic="); ok {
		l.ClientID, l.Topic = client, topic
	}
	if topic, partition, ok := strings.Cut(l.Topic, ", partition="); ok {
		l.Topic, l.Partition = topic, partition
	}
	l.ClientID, l.Node = unquote(l.ClientID), unquote(l.Node)
	if l.recipe {
		l.Group, l.Rack = cmp.Or(l.Group, l.plainGroup), cmp.Or(l.Rack, l.plainRack)
	}
}

// unquote removes the quotes that JMX puts around a value with special characters.
// From Kafka 4.4 that includes every coordinator's node id.
func unquote(value string) string {
	if strings.HasPrefix(value, `"`) {
		if unquoted, err := strconv.Unquote(value); err == nil {
			return strings.ToValidUTF8(unquoted, "\ufffd")
		}
	}
	return value
}

// process returns a name for the client's process, or "" if the labels give none.
func (l *Labels) process() string {
	if named := cmp.Or(l.pluginInstance, l.Instance, l.serviceInstance); named != "" {
		return named
	}
	if l.Location.Pod != "" {
		return Path(l.Location.Namespace, l.Location.Pod, l.pid)
	}
	return Path(l.host, l.pid)
}

// Path joins the non-empty parts of a source's name with slashes. It overwrites parts.
func Path(parts ...string) string {
	return strings.Join(slices.DeleteFunc(parts, func(part string) bool { return part == "" }), "/")
}

// fill copies from other the identity and location fields that are empty in l.
func (l *clientLabels) fill(other *clientLabels) {
	l.Address = cmp.Or(l.Address, other.Address)
	l.Library = cmp.Or(l.Library, other.Library)
	l.Group = cmp.Or(l.Group, other.Group)
	l.MemberID = cmp.Or(l.MemberID, other.MemberID)
	l.GroupInstanceID = cmp.Or(l.GroupInstanceID, other.GroupInstanceID)
	l.Rack = cmp.Or(l.Rack, other.Rack)
	l.Location.Pod = cmp.Or(l.Location.Pod, other.Location.Pod)
	l.Location.Namespace = cmp.Or(l.Location.Namespace, other.Location.Namespace)
	l.Location.Zone = cmp.Or(l.Location.Zone, other.Location.Zone)
	l.Location.ZoneID = cmp.Or(l.Location.ZoneID, other.Location.ZoneID)
}

// brokerOf returns the broker id of a data connection's node label, and false for
// other connections. A bootstrap connection is "node--1" or "seed_0". A coordinator
// connection is "node-+3" from Kafka 4.4, and MaxInt32 minus the broker id before.
func brokerOf(node string) (broker int32, ok bool) {
	const lowestCoordinator = math.MaxInt32 - math.MaxInt32/16 // leaves room for large broker ids
	id, err := strconv.ParseUint(strings.TrimPrefix(node, "node-"), 10, 31)
	return int32(id), err == nil && id < lowestCoordinator
}
