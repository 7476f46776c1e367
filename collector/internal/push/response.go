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

func otlpTypeOf(r *http.Request) string {
	mediaType, _, _ := mime.ParseMediaType(r.Header.Get("Content-Type"))
	if mediaType == otlp.Protobuf || mediaType == otlp.JSON {
		return mediaType
	}
	return ""
}

// writeSuccess answers a push that was accepted, in whole or in part.
func writeSuccess(w http.ResponseWriter, p *payload) {
	warning := strings.Join(p.skipped, " ")
	if p.otlpType != "" {
		write(w, http.StatusOK, p.otlpType, otlp.Success(p.otlpType, p.rejected, warning))
		return
	}
	line := strings.TrimSpace(fmt.Sprintf("Read %s. %s", human.Count(p.accepted, "client"), warning))
	write(w, http.StatusOK, "text/plain; charset=utf-8", []byte(line+"\n"))
}

// writeRefusal answers in that OTLP media type or, if it is empty, in text.
func writeRefusal(w http.ResponseWriter, otlpType string, why *refusal) {
	switch why.status {
	case http.StatusUnauthorized:
		w.Header().Set("WWW-Authenticate", "Bearer")
	case http.StatusMethodNotAllowed:
		w.Header().Set("Allow", http.MethodPost)
	case http.StatusTooManyRequests, http.StatusServiceUnavailable:
		w.Header().Set("Retry-After", "5")
	}
	if otlpType != "" {
		write(w, why.status, otlpType, otlp.Failure(otlpType, why.reason))
		return
	}
	http.Error(w, why.reason, why.status)
}

func write(w http.ResponseWriter, status int, contentType string, content []byte) {
	w.Header().Set("Content-Type", contentType)
	w.Header().Set("X-Content-Type-Options", "nosniff")
	w.WriteHeader(status)
	_, _ = w.Write(content) // fails only if the sender has disconnected
}
