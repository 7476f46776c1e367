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

// tap is the broker's end of a connection. It pairs requests with responses, so
// that the cluster can amend the one or take note of both.
type tap struct {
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

func (l *listener) tap(conn net.Conn, host string) *tap {
	return &tap{Conn: conn, cluster: l.cluster, broker: l.broker, host: clientHost("/" + host), pending: map[int32]call{}}
}

func (t *tap) RemoteAddr() net.Addr { return t.host }

func (t *tap) Read(p []byte) (int, error) {
	if len(t.unread) == 0 {
		frame, err := readFrame(t.Conn)
		if err != nil {
			return 0, err
		}
		if err := t.note(frame[4:]); err != nil {
			return 0, err
		}
		t.unread = frame
	}
	n := copy(p, t.unread)
	t.unread = t.unread[n:]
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

// tapped lists the requests whose responses are amended or mirrored.
var tapped = []kmsg.Key{
	kmsg.Fetch, kmsg.Metadata, kmsg.DescribeCluster, kmsg.DescribeConfigs,
	kmsg.OffsetCommit, kmsg.JoinGroup, kmsg.SyncGroup, kmsg.ConsumerGroupHeartbeat,
}

// note remembers a request whose response will be of interest.
func (t *tap) note(body []byte) error {
	r := kbin.Reader{Src: body}
	key, version, correlation, clientID := r.Int16(), r.Int16(), r.Int32(), r.NullableString()
	request := kmsg.RequestForKey(key)
	if request == nil || !r.Ok() {
		return errors.New("not a Kafka request")
	}
	if !slices.Contains(tapped, kmsg.Key(key)) {
		return nil
	}
	request.SetVersion(version)
	if request.IsFlexible() {
		kmsg.SkipTags(&r)
	}
	if err := request.ReadFrom(r.Src); err != nil {
		return err
	}
	c := call{request: request, clientID: orEmpty(clientID), host: t.host}
	switch request := request.(type) {
	case *kmsg.FetchRequest:
		if _, ok := t.cluster.nearerReplica(t.broker, request.Rack); !ok {
			return nil
		}
	case *kmsg.JoinGroupRequest:
		t.cluster.offsets.noteJoin(c, request)
		return nil
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	t.pending[correlation] = c
	return nil
}

// Write relies on kfake writing each response whole.
func (t *tap) Write(frame []byte) (int, error) {
	correlation := int32(binary.BigEndian.Uint32(frame[4:]))
	t.mu.Lock()
	c, ok := t.pending[correlation]
	delete(t.pending, correlation)
	t.mu.Unlock()
	if !ok {
		return t.Conn.Write(frame)
	}

	response := c.request.ResponseKind()
	header := 8 // size and correlation id
	if response.IsFlexible() {
		header++ // no tags
	}
	if err := response.ReadFrom(frame[header:]); err != nil {
		return 0, err
	}
	t.cluster.addRacks(t.broker, c.request, response)
	t.cluster.mirror(c, response)

	amended := response.AppendTo(slices.Clone(frame[:header]))
	binary.BigEndian.PutUint32(amended, uint32(len(amended)-4))
	if _, err := t.Conn.Write(amended); err != nil {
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
