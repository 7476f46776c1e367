package main

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"path"
	"time"
)

// file is a name in a release, and where its contents are.
type file struct{ name, source string }

// pack writes files into one folder of a new archive, with their SHA256SUMS.
func pack(archive, folder string, files []file) error {
	var packed bytes.Buffer
	zipped := gzip.NewWriter(&packed)
	entries := tar.NewWriter(zipped)
	add := func(name string, mode int64, contents []byte) error {
		header := tar.Header{Name: path.Join(folder, name), Mode: mode, Size: int64(len(contents)), ModTime: time.Now()}
		if err := entries.WriteHeader(&header); err != nil {
			return err
		}
		_, err := entries.Write(contents)
		return err
	}

	for _, f := range files {
		contents, err := os.ReadFile(f.source)
		if err != nil {
			return err
		}
		mode := int64(0o644)
		if f.name == "rackpulse" {
			mode = 0o755
		}
		if err := add(f.name, mode, contents); err != nil {
			return err
		}
	}
	sums, err := checksums(files)
	if err != nil {
		return err
	}
	if err := errors.Join(add("SHA256SUMS", 0o644, sums), entries.Close(), zipped.Close()); err != nil {
		return err
	}
	return os.WriteFile(archive, packed.Bytes(), 0o644)
}

// checksums returns what sha256sum --check reads.
func checksums(files []file) ([]byte, error) {
	var sums []byte
	for _, f := range files {
		contents, err := os.ReadFile(f.source)
		if err != nil {
			return nil, err
		}
		sums = fmt.Appendf(sums, "%x  %s\n", sha256.Sum256(contents), f.name)
	}
	return sums, nil
}
