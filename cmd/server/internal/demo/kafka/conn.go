package kafka

import (
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"net"
	"slices"
	"sync"

	"github.com/twmb/franz-go/pkg/kbin"
	"github.com/twmb/franz-go/pkg/kmsg"
)

// maxRequestBytes keeps a stray client, such as a browser, from having its first
// four bytes taken for the size of a buffer.
const maxRequestBytes = 8 << 20

// interceptedConn is the broker's end of a connection. It pairs requests with responses, so
// that the cluster can rewrite a response, or mirror the exchange to the offsets topic.
type interceptedConn struct {
	net.Conn
	cluster *Cluster
	broker  int32
	host    clientHost
	unread  []byte // the rest of the request that kfake is reading

	mu      sync.Mutex
	pending map[int32]call // by correlation id
}

// call is a request with its sender.
type call struct {
	request  kmsg.Request
	clientID string
	host     clientHost
}

func (l *listener) intercept(conn net.Conn, host string) *interceptedConn {
	return &interceptedConn{Conn: conn, cluster: l.cluster, broker: l.broker, host: clientHost("/" + host), pending: map[int32]call{}}
}

func (ic *interceptedConn) RemoteAddr() net.Addr { return ic.host }

func (ic *interceptedConn) Read(p []byte) (int, error) {
	if len(ic.unread) == 0 {
		frame, err := readFrame(ic.Conn)
		if err != nil {
			return 0, err
		}
		if err := ic.trackRequest(frame[4:]); err != nil {
			return 0, err
		}
		ic.unread = frame
	}
	n := copy(p, ic.unread)
	ic.unread = ic.unread[n:]
	return n, nil
}

func readFrame(r io.Reader) ([]byte, error) {
	var prefix [4]byte
	if _, err := io.ReadFull(r, prefix[:]); err != nil {
		return nil, err
	}
	size := binary.BigEndian.Uint32(prefix[:])
	if size > maxRequestBytes {
		return nil, fmt.Errorf("a request of %d bytes is too large", size)
	}
	frame := make([]byte, 4+size)
	copy(frame, prefix[:])
	_, err := io.ReadFull(r, frame[4:])
	return frame, err
}

// intercepted lists the requests whose responses are amended or mirrored.
var intercepted = []kmsg.Key{
	kmsg.Fetch, kmsg.Metadata, kmsg.DescribeCluster, kmsg.DescribeConfigs,
	kmsg.OffsetCommit, kmsg.JoinGroup, kmsg.SyncGroup, kmsg.ConsumerGroupHeartbeat,
}

// trackRequest stores a request whose response must be rewritten or mirrored.
func (ic *interceptedConn) trackRequest(body []byte) error {
	r := kbin.Reader{Src: body}
	key, version, correlation, clientID := r.Int16(), r.Int16(), r.Int32(), r.NullableString()
	request := kmsg.RequestForKey(key)
	if request == nil || !r.Ok() {
		return errors.New("not a Kafka request")
	}
	if !slices.Contains(intercepted, kmsg.Key(key)) {
		return nil
	}
	request.SetVersion(version)
	if request.IsFlexible() {
		kmsg.SkipTags(&r)
	}
	if err := request.ReadFrom(r.Src); err != nil {
		return err
	}
	c := call{request: request, clientID: orEmpty(clientID), host: ic.host}
	switch request := request.(type) {
	case *kmsg.FetchRequest:
		if _, ok := ic.cluster.nearerReplica(ic.broker, request.Rack); !ok {
			return nil
		}
	case *kmsg.JoinGroupRequest:
		ic.cluster.offsets.recordJoin(c, request)
		return nil
	}
	ic.mu.Lock()
	defer ic.mu.Unlock()
	ic.pending[correlation] = c
	return nil
}

// Write relies on kfake writing each response whole.
func (ic *interceptedConn) Write(frame []byte) (int, error) {
	correlation := int32(binary.BigEndian.Uint32(frame[4:]))
	ic.mu.Lock()
	c, ok := ic.pending[correlation]
	delete(ic.pending, correlation)
	ic.mu.Unlock()
	if !ok {
		return ic.Conn.Write(frame)
	}

	response := c.request.ResponseKind()
	header := 8 // size and correlation id
	if response.IsFlexible() {
		header++ // no tags
	}
	if err := response.ReadFrom(frame[header:]); err != nil {
		return 0, err
	}
	ic.cluster.addRacks(ic.broker, c.request, response)
	ic.cluster.mirror(c, response)

	amended := response.AppendTo(slices.Clone(frame[:header]))
	binary.BigEndian.PutUint32(amended, uint32(len(amended)-4))
	if _, err := ic.Conn.Write(amended); err != nil {
		return 0, err
	}
	return len(frame), nil
}

func orEmpty(s *string) string {
	if s == nil {
		return ""
	}
	return *s
}
