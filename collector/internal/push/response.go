package push

import (
	"errors"
	"fmt"
	"mime"
	"net/http"
	"strings"

	"github.com/rackpulse/rackpulse/collector/internal/clientmetrics"
	"github.com/rackpulse/rackpulse/collector/internal/otlp"
	"github.com/rackpulse/rackpulse/internal/human"
)

// refusal is an error with its HTTP status.
type refusal struct {
	status int
	reason string
}

func (r *refusal) Error() string { return r.reason }

func refuse(status int, format string, args ...any) *refusal {
	return &refusal{status, fmt.Sprintf(format, args...)}
}

// asRefusal gives err an HTTP status. An error without one is attributed to the body.
func asRefusal(err error) *refusal {
	if r, ok := errors.AsType[*refusal](err); ok {
		return r
	}
	if limit, ok := errors.AsType[*clientmetrics.LimitError](err); ok {
		return refuse(http.StatusRequestEntityTooLarge, "the body holds %v", limit)
	}
	return refuse(http.StatusBadRequest, "the body cannot be read: %v", err)
}

// responder answers in one of OTLP's media types or, if it has none, in text.
type responder struct {
	w        http.ResponseWriter
	otlpType string
}

func otlpTypeOf(r *http.Request) string {
	mediaType, _, _ := mime.ParseMediaType(r.Header.Get("Content-Type"))
	if mediaType == otlp.Protobuf || mediaType == otlp.JSON {
		return mediaType
	}
	return ""
}

func (r responder) accept(got result) {
	warning := strings.Join(got.skipped, " ")
	if r.otlpType != "" {
		r.write(http.StatusOK, r.otlpType, otlp.Success(r.otlpType, got.rejected, warning))
		return
	}
	r.text(http.StatusOK, strings.TrimSpace(fmt.Sprintf("Read %s. %s", human.Count(got.clients, "client"), warning)))
}

func (r responder) refuse(why *refusal) {
	switch why.status {
	case http.StatusUnauthorized:
		r.w.Header().Set("WWW-Authenticate", "Bearer")
	case http.StatusMethodNotAllowed:
		r.w.Header().Set("Allow", http.MethodPost)
	case http.StatusTooManyRequests, http.StatusServiceUnavailable:
		r.w.Header().Set("Retry-After", "5")
	}
	if r.otlpType != "" {
		r.write(why.status, r.otlpType, otlp.Failure(r.otlpType, why.reason))
		return
	}
	r.text(why.status, why.reason)
}

func (r responder) text(status int, line string) {
	r.write(status, "text/plain; charset=utf-8", []byte(line+"\n"))
}

func (r responder) write(status int, contentType string, content []byte) {
	r.w.Header().Set("Content-Type", contentType)
	r.w.Header().Set("X-Content-Type-Options", "nosniff")
	r.w.WriteHeader(status)
	_, _ = r.w.Write(content) // fails only if the sender has disconnected
}
