package ui

import (
	"bytes"
	"context"
	"crypto/sha256"
	"embed"
	"fmt"
	"io/fs"
	"net/http"
	"time"

	"github.com/rackpulse/rackpulse/web/internal/query"
)

//go:embed static
var staticFiles embed.FS

// StaticFile is an embedded file, served by its ServeHTTP.
type StaticFile struct {
	name    string
	content []byte
	digest  string
}

// The static files. Style sheets and scripts are concatenated in order of name.
var (
	StyleSheet = joinFiles("app.css", "css/*.css")
	Script     = joinFiles("app.js", "js/*.js")
	Favicon    = joinFiles("icon.svg", "icon.svg")
)

func joinFiles(name, pattern string) *StaticFile {
	f := &StaticFile{name: name}
	paths, _ := fs.Glob(staticFiles, "static/"+pattern) // embedded files cannot fail to be read
	for _, path := range paths {
		content, _ := staticFiles.ReadFile(path)
		f.content = append(f.content, content...)
	}
	f.digest = fmt.Sprintf("%.6x", sha256.Sum256(f.content))
	return f
}

// Path is the file's route.
func (f *StaticFile) Path() string { return "/static/" + f.name }

// url links to the file. It changes with the content, so a browser may cache the file for good.
func (f *StaticFile) url(ctx context.Context) string {
	return query.Prefix(ctx) + f.Path() + "?v=" + f.digest
}

func (f *StaticFile) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	if r.URL.Query().Get("v") == f.digest {
		w.Header().Set("Cache-Control", "max-age=31536000, immutable")
	}
	http.ServeContent(w, r, f.name, time.Time{}, bytes.NewReader(f.content))
}
