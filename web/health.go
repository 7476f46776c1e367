package web

import (
	"io"
	"net/http"
)

func (*server) healthz(w http.ResponseWriter, _ *http.Request) { writeText(w, "ok\n") }

func (s *server) readyz(w http.ResponseWriter, _ *http.Request) {
	if !s.Present.Ready() {
		http.Error(w, "not ready", http.StatusServiceUnavailable)
		return
	}
	writeText(w, "ok\n")
}

func writeText(w http.ResponseWriter, text string) {
	w.Header().Set("Content-Type", "text/plain; charset=utf-8")
	_, _ = io.WriteString(w, text) // fails only if the client has disconnected
}
