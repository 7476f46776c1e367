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

// source is a file's name in the archive, and its path on disk.
type source struct{ name, path string }

// pack returns an archive that holds sources in one folder, with their SHA256SUMS.
func pack(folder string, modified time.Time, sources []source) ([]byte, error) {
	var packed bytes.Buffer
	zipped := gzip.NewWriter(&packed)
	entries := tar.NewWriter(zipped)
	add := func(name string, contents []byte) error {
		header := tar.Header{Name: path.Join(folder, name), Mode: 0o644, Size: int64(len(contents)), ModTime: modified}
		if name == binaryName {
			header.Mode = 0o755
		}
		if err := entries.WriteHeader(&header); err != nil {
			return err
		}
		_, err := entries.Write(contents)
		return err
	}

	var sums []byte
	for _, s := range sources {
		contents, err := os.ReadFile(s.path)
		if err != nil {
			return nil, err
		}
		if err := add(s.name, contents); err != nil {
			return nil, err
		}
		sums = append(sums, checksum(s.name, contents)...)
	}
	err := errors.Join(add("SHA256SUMS", sums), entries.Close(), zipped.Close())
	return packed.Bytes(), err
}

// checksum returns a line that sha256sum --check reads.
func checksum(name string, contents []byte) []byte {
	return fmt.Appendf(nil, "%x  %s\n", sha256.Sum256(contents), name)
}
