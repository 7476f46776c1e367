package web

import (
	"errors"
	"io"
	"net/http"
	"strings"

	"github.com/go-chi/chi/v5/middleware"

	"github.com/rackpulse/rackpulse/internal/cluster"
	"github.com/rackpulse/rackpulse/internal/configcheck"
	"github.com/rackpulse/rackpulse/web/internal/format"
	"github.com/rackpulse/rackpulse/web/internal/summary"
	"github.com/rackpulse/rackpulse/web/internal/ui"
	"github.com/rackpulse/rackpulse/web/internal/view"
)

// maxConfigForm leaves room for the form's other fields.
const maxConfigForm = configcheck.MaxBytes + 16<<10

func configForm(r *request) (ui.Page, error) {
	return ui.Page{
		Answer: summary.Answer{
			Text:   "Check the Kafka clients in a config file",
			Detail: "Rackpulse explains each setting, shows its default, and checks it against the other settings and this cluster.",
		},
		NoRefresh: true,
		Body:      view.ConfigForm(r.Scope, configcheck.Options{}),
	}, nil
}

// noStore stops a browser from caching the result of a config check.
var noStore = middleware.SetHeader("Cache-Control", "no-store")

// isConfigCheck reports whether r carries a config, which a redirect would lose.
func isConfigCheck(r *http.Request) bool {
	return r.Method == http.MethodPost && strings.HasSuffix(r.URL.Path, ui.ConfigCheck.Path)
}

func checkConfig(r *request) (ui.Page, error) {
	config, opts, err := readConfigForm(r.http)
	opts.Cluster = r.Whole
	var report *configcheck.Report
	if err == nil {
		report, err = configcheck.Check(config, opts)
	}
	if err != nil {
		page := ui.Page{Status: http.StatusBadRequest, NoRefresh: true, Body: view.ConfigForm(r.Scope, configcheck.Options{Form: opts.Form, Library: opts.Library, Role: opts.Role})}
		page.Answer = summary.Answer{Status: format.Warning, Text: "This config cannot be checked", Detail: format.Sentence(err.Error())}
		if errors.Is(err, configcheck.ErrTooLarge) {
			page.Status = http.StatusRequestEntityTooLarge
		}
		return page, nil
	}
	return ui.Page{Answer: summary.Config(report), NoRefresh: true, Body: view.ConfigReport(r.Scope, report, opts)}, nil
}

// readConfigForm keeps the upload in memory, so that no secret reaches a disk.
func readConfigForm(req *http.Request) (config []byte, opts configcheck.Options, err error) {
	req.Body = http.MaxBytesReader(nil, req.Body, maxConfigForm)
	err = req.ParseMultipartForm(maxConfigForm)
	if err != nil {
		if _, tooLarge := errors.AsType[*http.MaxBytesError](err); tooLarge {
			return nil, opts, configcheck.ErrTooLarge
		}
		return nil, opts, errors.New("the form cannot be read: send it as multipart/form-data") // err may quote the body
	}
	opts = configcheck.Options{
		Form:    configcheck.Form(req.PostFormValue("form")),
		Library: cluster.Library(req.PostFormValue("library")),
		Version: req.PostFormValue("version"),
		Role:    cluster.Role(req.PostFormValue("role")),
	}
	pasted := req.PostFormValue("config")
	file, _, err := req.FormFile("file")
	if err != nil {
		return []byte(pasted), opts, nil
	}
	defer file.Close()
	if strings.TrimSpace(pasted) != "" {
		return nil, opts, errors.New("there is both a file and pasted text: give one of them")
	}
	config, err = io.ReadAll(file)
	return config, opts, err
}
