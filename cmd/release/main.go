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
	"strings"
)

const pluginJar = "rackpulse-plugin.jar"

// shipped lists what joins the binary and the jar, under the same paths.
var shipped = []string{
	"LICENSE", "README.md", "docs", "recipes", "rackpulse.example.yaml",
	"deploy/kubernetes.yaml", "deploy/prometheus", "deploy/rackpulse.service",
}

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

	binary, jar := filepath.Join(scratch, "rackpulse"), filepath.Join("plugin", "target", pluginJar)
	if err := run("go", "build", "-buildvcs=true", fmt.Sprint("-trimpath=", trim), "-o", binary, "./cmd/server"); err != nil {
		return "", err
	}
	if err := run("mvn", "--batch-mode", "--quiet", "--file", "plugin", "-Dmaven.test.skip", "package"); err != nil {
		return "", err
	}
	name, err := nameOf(binary)
	if err != nil {
		return "", err
	}

	files := []file{{"rackpulse", binary}, {pluginJar, jar}}
	documents, err := tracked(shipped)
	if err != nil {
		return "", err
	}
	if err := os.MkdirAll(out, 0o755); err != nil {
		return "", err
	}
	archive := filepath.Join(out, name+".tar.gz")
	if err := pack(archive, name, append(files, documents...)); err != nil {
		return "", err
	}
	sums, err := checksums([]file{{filepath.Base(archive), archive}})
	if err != nil {
		return "", err
	}
	return archive, os.WriteFile(archive+".sha256", sums, 0o644)
}

// nameOf names a release after its binary's own stamps: rackpulse-v1.2.0-linux-amd64.
func nameOf(binary string) (string, error) {
	info, err := buildinfo.ReadFile(binary)
	if err != nil {
		return "", err
	}
	if !strings.HasPrefix(info.Main.Version, "v") {
		return "", errors.New("the binary has no version: build it in a Git clone")
	}
	built := map[string]string{}
	for _, setting := range info.Settings {
		built[setting.Key] = setting.Value
	}
	if built["CGO_ENABLED"] != "1" {
		return "", errors.New("the binary has no SQLite: install a C compiler, and set CGO_ENABLED=1")
	}
	return strings.Join([]string{"rackpulse", info.Main.Version, built["GOOS"], built["GOARCH"]}, "-"), nil
}

// tracked lists Git's files under paths, so that no stray file is shipped.
func tracked(paths []string) ([]file, error) {
	list := exec.Command("git", append([]string{"ls-files", "-z", "--error-unmatch", "--"}, paths...)...)
	list.Stderr = os.Stderr
	names, err := list.Output()
	if err != nil {
		return nil, fmt.Errorf("git ls-files: %w", err)
	}
	var files []file
	for name := range strings.SplitSeq(strings.TrimSuffix(string(names), "\x00"), "\x00") {
		files = append(files, file{name, name})
	}
	return files, nil
}

func run(program string, args ...string) error {
	cmd := exec.Command(program, args...)
	cmd.Stdout, cmd.Stderr = os.Stderr, os.Stderr
	if err := cmd.Run(); err != nil {
		return fmt.Errorf("%s: %w", program, err)
	}
	return nil
}
