package synthetic

import (
	"encoding/binary"
	"errors"
	"io"
	"net"
	"sync"
	"sync/atomic"
	"time"

	"github.com/twmb/franz-go/pkg/kbin"
	"github.com/twmb/franz-go/pkg/kmsg"
)

// Server runs a cluster's brokers on loopback. Give each client its own Server, so
// that their requests are counted separately.
type Server struct {
	Cluster
	offsets   offsetsLog
	listeners []net.Listener // by broker id
	accepting sync.WaitGroup

	requests atomic.Int64
	onCycle  func(requests int64)
}

// Serve starts the brokers. It calls onCycle with the request count so far whenever
// a client requests the metadata of all topics, which is how a cycle begins.
func (c Cluster) Serve(onCycle func(requests int64)) (*Server, error) {
	s := &Server{Cluster: c, offsets: newOffsetsLog(c, time.Now()), onCycle: onCycle}
	for range c.brokers() {
		listener, err := net.Listen("tcp", "127.0.0.1:0")
		if err != nil {
			s.Close()
			return nil, err
		}
		s.listeners = append(s.listeners, listener)
	}
	for id, listener := range s.listeners {
		s.accepting.Go(func() { s.accept(listener, int32(id)) })
	}
	return s, nil
}

// Addr returns the bootstrap address.
func (s *Server) Addr() string { return s.listeners[0].Addr().String() }

// Close stops listening. A connection lasts until its client ends it.
func (s *Server) Close() {
	for _, listener := range s.listeners {
		listener.Close()
	}
	s.accepting.Wait()
}

func (s *Server) accept(listener net.Listener, broker int32) {
	for {
		conn, err := listener.Accept()
		if err != nil {
			return
		}
		go func() {
			defer conn.Close()
			for s.exchange(conn, broker) == nil {
			}
		}()
	}
}

var errNotServed = errors.New("the request is not served")

// exchange answers one request.
func (s *Server) exchange(conn net.Conn, broker int32) error {
	request, correlation, err := readRequest(conn)
	if err != nil {
		return err
	}
	if metadata, ok := request.(*kmsg.MetadataRequest); ok && metadata.Topics == nil {
		s.onCycle(s.requests.Load())
	}
	s.requests.Add(1)
	response := s.answer(broker, request, time.Now())
	if response == nil {
		return errNotServed
	}
	response.SetVersion(request.GetVersion())

	frame := kbin.AppendInt32(make([]byte, 4), correlation)
	if response.IsFlexible() && request.Key() != kmsg.ApiVersions.Int16() {
		frame = append(frame, 0) // no tags
	}
	frame = response.AppendTo(frame)
	binary.BigEndian.PutUint32(frame, uint32(len(frame)-4))
	_, err = conn.Write(frame)
	return err
}

func readRequest(conn io.Reader) (request kmsg.Request, correlation int32, err error) {
	const largest = 64 << 20
	var size uint32
	if err := binary.Read(conn, binary.BigEndian, &size); err != nil || size > largest {
		return nil, 0, errors.Join(err, errNotServed)
	}
	r := kbin.Reader{Src: make([]byte, size)}
	if _, err := io.ReadFull(conn, r.Src); err != nil {
		return nil, 0, err
	}
	key, version, correlation, _ := r.Int16(), r.Int16(), r.Int32(), r.NullableString()
	request = kmsg.RequestForKey(key)
	if request == nil {
		return nil, 0, errNotServed
	}
	request.SetVersion(version)
	if request.IsFlexible() {
		kmsg.SkipTags(&r)
	}
	return request, correlation, request.ReadFrom(r.Src)
}

// newestVersions are those of Kafka 4.0.
var newestVersions = map[kmsg.Key]int16{
	kmsg.ApiVersions: 4, kmsg.Metadata: 13, kmsg.ListGroups: 5, kmsg.DescribeGroups: 6, kmsg.OffsetFetch: 9,
	kmsg.ListOffsets: 10, kmsg.DescribeConfigs: 4, kmsg.DescribeLogDirs: 4, kmsg.Fetch: 17, kmsg.DescribeClientQuotas: 1,
}

func (s *Server) answer(broker int32, request kmsg.Request, now time.Time) kmsg.Response {
	switch request := request.(type) {
	case *kmsg.ApiVersionsRequest:
		response := kmsg.NewPtrApiVersionsResponse()
		for key, newest := range newestVersions {
			response.ApiKeys = append(response.ApiKeys, kmsg.ApiVersionsResponseApiKey{ApiKey: key.Int16(), MaxVersion: newest})
		}
		return response
	case *kmsg.MetadataRequest:
		return s.metadata(request)
	case *kmsg.ListGroupsRequest:
		return s.listGroups(broker)
	case *kmsg.DescribeGroupsRequest:
		return s.describeGroups(request)
	case *kmsg.OffsetFetchRequest:
		return s.commits(request, now)
	case *kmsg.ListOffsetsRequest:
		return s.listOffsets(request, now)
	case *kmsg.DescribeConfigsRequest:
		return configs(request)
	case *kmsg.DescribeLogDirsRequest:
		return s.logDirs(request, now)
	case *kmsg.DescribeClientQuotasRequest:
		return request.ResponseKind()
	case *kmsg.FetchRequest:
		return s.fetch(request, now)
	}
	return nil
}
