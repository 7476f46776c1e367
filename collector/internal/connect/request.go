package connect

import (
	"context"
	"encoding/binary"
	"io"
	"time"

	"github.com/IBM/sarama"
	"github.com/twmb/franz-go/pkg/kbin"
	"github.com/twmb/franz-go/pkg/kmsg"
)

// Response is a response that is decoded in memory of its own.
type Response interface {
	// Space returns room for that many bytes.
	Space(size int) []byte
	// Decode reads the body, and returns the delay that a quota has set.
	Decode(body []byte, version int16) (time.Duration, error)
}

// Request is like [Call], but leaves the decoding to response. It lowers the request's
// version to the broker's. Sarama reads from the connection only while it awaits a
// response of its own, so the two can take turns on it.
func (l *Link) Request(ctx context.Context, request kmsg.Request, response Response) error {
	newest := request.GetVersion()
	return l.call(ctx, func() (time.Duration, error) {
		served, ok := l.versions[kmsg.Key(request.Key())]
		if !ok {
			return 0, sarama.ErrUnsupportedVersion
		}
		request.SetVersion(min(newest, served))
		if err := l.socket.SetDeadline(time.Now().Add(fallbackTimeout)); err != nil {
			return 0, err
		}
		l.frame = requestFormatter.AppendRequest(l.frame[:0], request, 0)
		body, err := l.socket.exchange(l.frame, request.IsFlexible(), int(sarama.MaxResponseSize), response.Space)
		if err != nil {
			return 0, err
		}
		return response.Decode(body, request.GetVersion())
	})
}

var requestFormatter = kmsg.NewRequestFormatter(kmsg.FormatterClientID(ClientID))

// exchange sends a request's frame, and returns the body of a response of at most limit bytes.
func (s *socket) exchange(frame []byte, flexible bool, limit int, space func(int) []byte) ([]byte, error) {
	const correlationBytes = 4
	if _, err := s.Write(frame); err != nil {
		return nil, err
	}
	var length [4]byte
	if _, err := io.ReadFull(s, length[:]); err != nil {
		return nil, err
	}
	size := int(binary.BigEndian.Uint32(length[:]))
	if size < correlationBytes || size > limit {
		return nil, errNotKafka
	}
	r := kbin.Reader{Src: space(size)}
	if _, err := io.ReadFull(s, r.Src); err != nil {
		return nil, err
	}
	r.Span(correlationBytes)
	if flexible {
		kmsg.SkipTags(&r)
	}
	return r.Src, r.Complete()
}
