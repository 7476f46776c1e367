package connect

import (
	"encoding/binary"
	"net"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"
)

// Versions holds the newest version of each API that a broker serves.
type Versions map[kmsg.Key]int16

// Versions returns those of the link's latest handshake, or nil before the first.
func (l *Link) Versions() Versions { return l.versions }

// handshakeRecorder keeps the response to the ApiVersions with which sarama opens a
// connection. Sarama does not share it, and asking again would cost a request.
type handshakeRecorder struct {
	net.Conn
	done     bool
	version  int16 // of the latest request; sarama lowers it for an older broker
	response []byte
}

func (h *handshakeRecorder) Write(frame []byte) (int, error) {
	const versionAt = 6 // after the size and the API's key
	if !h.done && len(frame) >= versionAt+2 {
		h.version, h.response = int16(binary.BigEndian.Uint16(frame[versionAt:])), nil
	}
	return h.Conn.Write(frame)
}

func (h *handshakeRecorder) Read(p []byte) (int, error) {
	n, err := h.Conn.Read(p)
	if !h.done {
		h.response = append(h.response, p[:n]...)
	}
	return n, err
}

// finish stops recording. Call it after the handshake, and before any other request.
func (h *handshakeRecorder) finish() (Versions, error) {
	const headerBytes = 8 // the size and the correlation id
	body := h.response[min(headerBytes, len(h.response)):]
	h.done, h.response = true, nil
	response := kmsg.ApiVersionsResponse{Version: h.version}
	if err := response.ReadFrom(body); err != nil {
		return nil, err
	}
	versions := Versions{}
	for _, api := range response.ApiKeys {
		versions[kmsg.Key(api.ApiKey)] = api.MaxVersion
	}
	return versions, kerr.ErrorForCode(response.ErrorCode)
}
