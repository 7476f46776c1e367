package proxy

import (
	"bufio"
	"encoding/binary"
	"errors"
	"io"

	"github.com/twmb/franz-go/pkg/kmsg"
)

const (
	sizeBytes = 4
	// Size, API key, API version, correlation id and the client id's length.
	requestPrefixBytes = sizeBytes + 2 + 2 + 4 + 2
	// Size and correlation id.
	responsePrefixBytes = sizeBytes + 4
)

var errShortFrame = errors.New("frame is shorter than its header")

type requestHeader struct {
	size          int64 // of the whole frame
	api           kmsg.Key
	correlationID int32
	clientID      string
}

func peekRequest(r *bufio.Reader) (requestHeader, error) {
	prefix, err := r.Peek(requestPrefixBytes)
	if err != nil {
		return requestHeader{}, err
	}
	header := requestHeader{
		size:          frameSize(prefix),
		api:           kmsg.Key(binary.BigEndian.Uint16(prefix[4:])),
		correlationID: int32(binary.BigEndian.Uint32(prefix[8:])),
	}
	idBytes := max(0, int(int16(binary.BigEndian.Uint16(prefix[12:])))) // -1 is null
	if header.size < int64(requestPrefixBytes+idBytes) {
		return requestHeader{}, errShortFrame
	}
	whole, err := r.Peek(requestPrefixBytes + idBytes)
	if err != nil {
		return requestHeader{}, err
	}
	header.clientID = string(whole[requestPrefixBytes:])
	return header, nil
}

func peekResponse(r *bufio.Reader) (size int64, correlationID int32, err error) {
	prefix, err := r.Peek(responsePrefixBytes)
	if err != nil {
		return 0, 0, err
	}
	return frameSize(prefix), int32(binary.BigEndian.Uint32(prefix[4:])), nil
}

func frameSize(prefix []byte) int64 {
	return sizeBytes + int64(binary.BigEndian.Uint32(prefix))
}

// copyFrame writes straight from r's buffer; io.CopyN would allocate per frame.
func copyFrame(w io.Writer, r *bufio.Reader, size int64) error {
	for size > 0 {
		chunk, err := r.Peek(int(min(size, int64(r.Size()))))
		if err != nil {
			return err
		}
		if _, err := w.Write(chunk); err != nil {
			return err
		}
		n, _ := r.Discard(len(chunk)) // cannot fail within what was peeked
		size -= int64(n)
	}
	return nil
}
