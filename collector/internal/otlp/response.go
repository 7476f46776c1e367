package otlp

import (
	"encoding/json"
	"fmt"
	"strings"

	"google.golang.org/protobuf/encoding/protowire"
)

// The media types of requests. A response uses the same type as its request.
const (
	Protobuf = "application/x-protobuf"
	JSON     = "application/json"
)

// Success returns an ExportMetricsServiceResponse. With a warning, it is a partial
// success that rejected that many data points.
func Success(mediaType string, rejected int, warning string) []byte {
	switch {
	case mediaType == JSON && warning == "":
		return []byte("{}")
	case mediaType == JSON:
		return fmt.Appendf(nil, `{"partialSuccess":{"rejectedDataPoints":"%d","errorMessage":%s}}`, rejected, quote(warning))
	case warning == "":
		return nil
	}
	partial := protowire.AppendVarint(protowire.AppendTag(nil, 1, protowire.VarintType), uint64(rejected))
	partial = protowire.AppendString(protowire.AppendTag(partial, 2, protowire.BytesType), warning)
	return protowire.AppendBytes(protowire.AppendTag(nil, 1, protowire.BytesType), partial)
}

// Failure returns a google.rpc.Status.
func Failure(mediaType, message string) []byte {
	if mediaType == JSON {
		return fmt.Appendf(nil, `{"message":%s}`, quote(message))
	}
	return protowire.AppendString(protowire.AppendTag(nil, 2, protowire.BytesType), strings.ToValidUTF8(message, "\ufffd"))
}

func quote(text string) []byte {
	quoted, _ := json.Marshal(text) // a string cannot fail
	return quoted
}
