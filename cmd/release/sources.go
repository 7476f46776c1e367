package main

import (
	"fmt"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"runtime/debug"
	"strings"
)

// shipped holds Git's pathspecs of the files that ship beside the binary and the jar.
var shipped = []string{
	"LICENSE", "README.md", "docs", "recipes", "rackpulse.example.yaml",
	"deploy/grafana", "deploy/helm/rackpulse", "deploy/kubernetes.yaml", "deploy/prometheus", "deploy/rackpulse.service",
	":!docs/*.go", ":!*_test.go",
}

// documents lists only what Git tracks, so that no stray file is shipped.
func documents() ([]source, error) {
	names, err := run("git", append([]string{"ls-files", "-z", "--error-unmatch", "--"}, shipped...)...)
	var sources []source
	for name := range strings.SplitSeq(strings.TrimSuffix(names, "\x00"), "\x00") {
		sources = append(sources, source{name, name})
	}
	return sources, err
}

var licenseFile = regexp.MustCompile(`(?i)^(licen[cs]e|copying|notice)`)

// licenses lists the license files of the modules in a binary, which must ship with it.
func licenses(modules []*debug.Module) ([]source, error) {
	args := []string{"list", "-m", "-f", "{{.Path}} {{.Dir}}"}
	for _, module := range modules {
		args = append(args, module.Path)
	}
	listed, err := run("go", args...)
	if err != nil {
		return nil, err
	}
	var sources []source
	for line := range strings.Lines(listed) {
		module, dir, _ := strings.Cut(strings.TrimSpace(line), " ")
		entries, err := os.ReadDir(dir)
		if err != nil {
			return nil, err
		}
		before := len(sources)
		for _, entry := range entries {
			if name := entry.Name(); !entry.IsDir() && licenseFile.MatchString(name) {
				sources = append(sources, source{path.Join("licenses", module, name), filepath.Join(dir, name)})
			}
		}
		if len(sources) == before {
			return nil, fmt.Errorf("%s has no license file", module)
		}
	}
	return sources, nil
}
