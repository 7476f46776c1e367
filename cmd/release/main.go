// Command release builds the release archive for this system, with the plugin's
// jar and their checksums. Run it from the repository's root:
//
//	go run ./cmd/release
//
// The version is the one that the go command reads from Git.
package main

import (
	"debug/buildinfo"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"
)

const (
	binaryName = "rackpulse"
	pluginJar  = "rackpulse-plugin.jar"
)

func main() {
	out := flag.String("out", "dist", "the `directory` to write to")
	trim := flag.Bool("trimpath", true, "leave this machine's paths out of the binary; false reuses the build cache")
	flag.Parse()
	archive, err := release(*out, *trim)
	if err != nil {
		fmt.Fprintln(os.Stderr, "release:", err)
		os.Exit(1)
	}
	fmt.Println(archive)
}

// release returns the archive's path.
func release(out string, trim bool) (string, error) {
	if _, err := os.Stat("cmd/server"); err != nil {
		return "", errors.New("run this from the repository's root")
	}
	scratch, err := os.MkdirTemp("", "rackpulse-release-")
	if err != nil {
		return "", err
	}
	defer os.RemoveAll(scratch)

	binary, jar := filepath.Join(scratch, binaryName), filepath.Join("plugin", "target", pluginJar)
	if _, err := run("go", "build", "-buildvcs=true", fmt.Sprint("-trimpath=", trim), "-o", binary, "./cmd/server"); err != nil {
		return "", err
	}
	info, err := buildinfo.ReadFile(binary)
	if err != nil {
		return "", err
	}
	name, committed, err := nameAndDate(info)
	if err != nil {
		return "", err
	}
	if output, err := run("mvn", "--batch-mode", "--quiet", "--file", "plugin", "-Dmaven.test.skip", "package"); err != nil {
		return "", fmt.Errorf("%w\n%s", err, output) // Maven prints its errors on standard output
	}
	docs, err := documents()
	if err != nil {
		return "", err
	}
	licenseFiles, err := licenses(info.Deps)
	if err != nil {
		return "", err
	}
	packed, err := pack(name, committed, slices.Concat([]source{{binaryName, binary}, {pluginJar, jar}}, docs, licenseFiles))
	if err != nil {
		return "", err
	}

	if err := os.MkdirAll(out, 0o755); err != nil {
		return "", err
	}
	archive := filepath.Join(out, name+".tar.gz")
	return archive, errors.Join(
		os.WriteFile(archive, packed, 0o644),
		os.WriteFile(archive+".sha256", checksum(filepath.Base(archive), packed), 0o644))
}

// nameAndDate reads a release's name, such as rackpulse-v1.2.0-linux-amd64, and its
// date from what the go command wrote into the binary.
func nameAndDate(info *buildinfo.BuildInfo) (name string, committed time.Time, err error) {
	built := map[string]string{}
	for _, setting := range info.Settings {
		built[setting.Key] = setting.Value
	}
	committed, err = time.Parse(time.RFC3339, built["vcs.time"])
	switch {
	case err != nil || !strings.HasPrefix(info.Main.Version, "v"):
		return "", committed, errors.New("the binary has no version: build it in a Git clone, not in a worktree or an export")
	case built["CGO_ENABLED"] != "1":
		return "", committed, errors.New("the binary has no SQLite: install a C compiler, and set CGO_ENABLED=1")
	}
	return strings.Join([]string{binaryName, info.Main.Version, built["GOOS"], built["GOARCH"]}, "-"), committed, nil
}

// run returns a program's standard output.
func run(program string, args ...string) (string, error) {
	cmd := exec.Command(program, args...)
	cmd.Stderr = os.Stderr
	printed, err := cmd.Output()
	if err != nil {
		err = fmt.Errorf("%s: %w", program, err)
	}
	return string(printed), err
}
