package scrape

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/rackpulse/rackpulse/internal/cluster"
	"github.com/rackpulse/rackpulse/internal/human"
)

const (
	maxFileBytes   = 16 << 20
	maxFileTargets = 10_000 // in all files together
)

// files follows the file_sd files that match some patterns.
type files struct {
	patterns  []string
	matched   []file   // sorted by path
	unmatched []string // patterns that match nothing
}

// file keeps its last good targets while it cannot be read, as Prometheus does.
type file struct {
	path      string
	content   []byte
	endpoints []Endpoint
	skipped   []string
	err       error
	lastOK    time.Time
}

func newFiles(patterns []string) (*files, error) {
	for _, pattern := range patterns {
		if _, err := filepath.Match(pattern, ""); err != nil {
			return nil, fmt.Errorf("%q is not a file's name or a pattern such as targets/*.json", pattern)
		}
	}
	return &files{patterns: patterns}, nil
}

// refresh reports whether the endpoints may have changed.
func (f *files) refresh() (changed bool) {
	old := f.matched
	f.matched, f.unmatched = nil, nil
	var paths []string
	for _, pattern := range f.patterns {
		found, _ := filepath.Glob(pattern) // newFiles has checked the pattern
		paths = append(paths, found...)
		if len(found) == 0 {
			f.unmatched = append(f.unmatched, pattern)
		}
	}
	slices.Sort(paths)
	targetsLeft := maxFileTargets
	for _, path := range slices.Compact(paths) {
		current := file{path: path}
		if known := cluster.Find(old, path, func(known *file) string { return known.path }); known != nil {
			current = *known
		}
		changed = current.refresh(targetsLeft) || changed
		targetsLeft -= len(current.endpoints)
		f.matched = append(f.matched, current)
	}
	return changed || !slices.EqualFunc(old, f.matched, func(a, b file) bool { return a.path == b.path })
}

// refresh rereads the file. It compares content, because a file can change twice
// within the resolution of its modification time.
func (f *file) refresh(targetsLeft int) (changed bool) {
	content, err := readRegular(f.path)
	if err == nil && f.err == nil && f.content != nil && bytes.Equal(content, f.content) {
		f.lastOK = time.Now()
		return false
	}
	var endpoints []Endpoint
	var skipped []string
	if err == nil {
		endpoints, skipped, err = parseTargetFile(content)
	}
	if err == nil && len(endpoints) > targetsLeft {
		err = fmt.Errorf("it would pass the limit of %s targets in all files", human.Int(maxFileTargets))
	}
	f.err = err
	if err != nil {
		return false
	}
	f.content, f.endpoints, f.skipped, f.lastOK = content, endpoints, skipped, time.Now()
	return true
}

// readRegular reads only regular files, because opening a pipe would block the cycle.
func readRegular(path string) (content []byte, err error) {
	info, err := os.Stat(path)
	switch {
	case err != nil:
	case !info.Mode().IsRegular():
		err = errors.New("it is not a regular file")
	case info.Size() > maxFileBytes:
		err = fmt.Errorf("it is larger than the limit of %d MiB", maxFileBytes>>20)
	default:
		content, err = os.ReadFile(path)
	}
	if withPath, ok := errors.AsType[*fs.PathError](err); ok {
		err = withPath.Err
	}
	return content, err
}

func (f *files) endpoints() (all []Endpoint) {
	for _, file := range f.matched {
		all = append(all, file.endpoints...)
	}
	return all
}

// feeds returns a feed for each file and unmatched pattern. clients holds the number
// of clients by target name.
func (f *files) feeds(clients map[string]int) (feeds []cluster.Feed) {
	for _, pattern := range f.unmatched {
		feeds = append(feeds, cluster.Feed{Kind: cluster.ScrapeFeed, Name: pattern, State: cluster.SourceFailed, Detail: "No file matches it."})
	}
	for _, file := range f.matched {
		feeds = append(feeds, file.feed(clients))
	}
	return feeds
}

func (f *file) feed(clients map[string]int) cluster.Feed {
	feed := cluster.Feed{Kind: cluster.ScrapeFeed, Name: f.path, State: cluster.SourceOK, LastOK: f.lastOK}
	for _, e := range f.endpoints {
		feed.Clients += clients[e.Name]
	}
	targets := human.Count(len(f.endpoints), "target")
	switch {
	case f.err != nil && len(f.endpoints) > 0:
		feed.State, feed.Detail = cluster.SourcePartial, fmt.Sprintf("It cannot be read: %v. Still scraping the %s that it last listed.", f.err, targets)
	case f.err != nil:
		feed.State, feed.Detail = cluster.SourceFailed, fmt.Sprintf("It cannot be read: %v.", f.err)
	case len(f.skipped) > 0:
		feed.State, feed.Detail = cluster.SourcePartial, fmt.Sprintf("It lists %s. %s", targets, strings.Join(f.skipped[:min(len(f.skipped), 3)], " "))
	default:
		feed.Detail = fmt.Sprintf("It lists %s.", targets)
	}
	return feed
}
