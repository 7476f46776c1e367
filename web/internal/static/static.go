// Package static serves the style sheets, the script and the icon.
package static

import (
	"bytes"
	"crypto/sha256"
	"embed"
	"fmt"
	"io/fs"
	"net/http"
	"time"
)

// Prefix is the path under which the files are served.
const Prefix = "/static/"

//go:embed css js icon.svg
var sources embed.FS

// File is one file to serve.
type File struct {
	name    string
	content []byte
	digest  string
}

// The files. The style sheets and scripts are joined in the order of their names.
var (
	Style  = join("app.css", "css/*.css")
	Script = join("app.js", "js/*.js")
	Icon   = join("icon.svg", "icon.svg")
)

func join(name, pattern string) *File {
	f := &File{name: name}
	paths, _ := fs.Glob(sources, pattern) // embedded files cannot fail to be read
	for _, path := range paths {
		content, _ := sources.ReadFile(path)
		f.content = append(f.content, content...)
	}
	f.digest = fmt.Sprintf("%.6x", sha256.Sum256(f.content))
	return f
}

// Path is the file's route.
func (f *File) Path() string { return Prefix + f.name }

// URL changes with the file's content, so that a browser may keep it for good.
func (f *File) URL() string { return f.Path() + "?v=" + f.digest }

func (f *File) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	if r.URL.Query().Get("v") == f.digest {
		w.Header().Set("Cache-Control", "max-age=31536000, immutable")
	}
	http.ServeContent(w, r, f.name, time.Time{}, bytes.NewReader(f.content))
}
