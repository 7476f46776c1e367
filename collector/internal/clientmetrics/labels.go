package clientmetrics

import (
	"cmp"
	"math"
	"strconv"
	"strings"

	"github.com/rackpulse/rackpulse/internal/clientlib"
	"github.com/rackpulse/rackpulse/internal/cluster"
)

// Labels is what a sample's labels or attributes say it is about.
type Labels struct {
	ClientID    string
	Topic, Node string
	Instance    string // the process
	Handle      string // tells apart clients that share a process and an id
	Address     string

	Library                                cluster.Library
	Group, MemberID, GroupInstanceID, Rack string
	Where                                  cluster.Labels

	pluginInstance, pluginBroker string
	serviceInstance, host, pid   string
	// A recipe names its library. Elsewhere "group" and "rack" mean other things.
	recipe                bool
	bareGroup, bareRack   string
	pythonType, oversized bool
	vouched               bool
}

// Set takes one label in any spelling: client_id, clientId, clientid, client-id.
// It ignores those that it does not know.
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

// Vouch fixes the identity that the broker's plugin gave a resource, so that the
// client's own data points cannot claim another's.
func (l *Labels) Vouch() { l.vouched = l.pluginInstance != "" }

// field returns where a label's value belongs, and whether it outranks another
// spelling. Labels that only hint at the library are taken on the way.
func (l *Labels) field(name, value []byte) (field *string, overrides bool) {
	var buffer [48]byte
	switch string(fold(buffer[:0], name)) {
	case "clientid":
		return &l.ClientID, false
	case "topic":
		return &l.Topic, true
	case "nodeid":
		return &l.Node, true

	// The broker's plugin knows these better than the client does.
	case "kafkaclientid":
		return &l.ClientID, !l.vouched
	case "kafkaclientaddress":
		return &l.Address, !l.vouched
	case "kafkaclientinstanceid":
		return &l.pluginInstance, !l.vouched
	case "kafkabrokerid":
		return &l.pluginBroker, !l.vouched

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
		return &l.bareGroup, false
	case "memberid", "groupmemberid":
		return &l.MemberID, false
	case "groupinstanceid":
		return &l.GroupInstanceID, false
	case "clientrack":
		return &l.Rack, false
	case "rack":
		return &l.bareRack, false

	case "pod", "podname", "kubernetespod", "kubernetespodname", "metakubernetespodname":
		return &l.Where.Pod, false
	case "k8spodname", "exportedpod":
		return &l.Where.Pod, true
	case "namespace", "kubernetesnamespace", "kubernetesnamespacename", "metakubernetesnamespace":
		return &l.Where.Namespace, false
	case "k8snamespacename", "exportednamespace":
		return &l.Where.Namespace, true
	case "zone", "az", "availabilityzone", "cloudavailabilityzone", "topologykubernetesiozone",
		"labeltopologykubernetesiozone", "failuredomainbetakubernetesiozone", "metaec2availabilityzone":
		return &l.Where.Zone, false

	case "library":
		l.recipe, l.Library = true, cmp.Or(libraries[string(fold(buffer[:0], value))], l.Library)
	case "kafkaversion": // Micrometer's
		l.Library = cmp.Or(l.Library, cluster.Java)
	case "type":
		l.pythonType = string(value) == string(cluster.Producer)
	}
	return nil, false
}

// libraries finds a library by its id in lower case and without punctuation.
var libraries = func() map[string]cluster.Library {
	byName := map[string]cluster.Library{}
	for _, l := range clientlib.All {
		byName[string(fold(make([]byte, 0, len(l.ID)), []byte(l.ID)))] = l.ID
	}
	return byName
}()

// fold fills buffer with name in lower case and without punctuation.
func fold(buffer, name []byte) []byte {
	for _, c := range name {
		switch {
		case c == '_' || c == '-' || c == '.':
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

// tidy undoes what exporters do to the client id and node.
func (l *Labels) tidy() {
	// Strimzi's rules let the rest of the MBean's name leak into the client id.
	if client, node, ok := strings.Cut(l.ClientID, ", node-id="); ok {
		l.ClientID, l.Node = client, node
	}
	if client, topic, ok := strings.Cut(l.ClientID, ", topic="); ok {
		l.ClientID, l.Topic = client, topic
	}
	l.ClientID, l.Node = unquote(l.ClientID), unquote(l.Node)
	if l.recipe {
		l.Group, l.Rack = cmp.Or(l.Group, l.bareGroup), cmp.Or(l.Rack, l.bareRack)
	}
}

// unquote undoes what JMX does to a value with special characters, which from
// Kafka 4.4 includes every coordinator's node id.
func unquote(value string) string {
	if strings.HasPrefix(value, `"`) {
		if unquoted, err := strconv.Unquote(value); err == nil {
			return strings.ToValidUTF8(unquoted, "\ufffd")
		}
	}
	return value
}

// process names the process, or is empty if the labels do not.
func (l *Labels) process() string {
	if named := cmp.Or(l.pluginInstance, l.Instance, l.serviceInstance); named != "" {
		return named
	}
	if l.Where.Pod != "" {
		return Path(l.Where.Namespace, l.Where.Pod, l.pid)
	}
	return Path(l.host, l.pid)
}

// Path joins the parts of a source's name that are not empty.
func Path(parts ...string) (path string) {
	for _, part := range parts {
		if path != "" && part != "" {
			path += "/"
		}
		path += part
	}
	return path
}

// fill takes from other what l does not say about who and where a client is.
func (l *Labels) fill(other *Labels) {
	l.Address = cmp.Or(l.Address, other.Address)
	l.Library = cmp.Or(l.Library, other.Library)
	l.Group = cmp.Or(l.Group, other.Group)
	l.MemberID = cmp.Or(l.MemberID, other.MemberID)
	l.GroupInstanceID = cmp.Or(l.GroupInstanceID, other.GroupInstanceID)
	l.Rack = cmp.Or(l.Rack, other.Rack)
	l.Where.Pod = cmp.Or(l.Where.Pod, other.Where.Pod)
	l.Where.Namespace = cmp.Or(l.Where.Namespace, other.Where.Namespace)
	l.Where.Zone = cmp.Or(l.Where.Zone, other.Where.Zone)
}

// brokerOf returns the broker at the other end of a data connection. One to a
// bootstrap server is "node--1" or "seed_0". One to a coordinator is "node-+3"
// from Kafka 4.4, and counts down from MaxInt32 before.
func brokerOf(node string) (broker int32, ok bool) {
	const lowestCoordinator = math.MaxInt32 - math.MaxInt32/16 // leaves room for large broker ids
	id, err := strconv.ParseUint(strings.TrimPrefix(node, "node-"), 10, 31)
	return int32(id), err == nil && id < lowestCoordinator
}
