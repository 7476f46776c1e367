package cache

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
)

// ModuleRoot returns the root of the Go module that contains the working directory.
func ModuleRoot() (string, error) {
	goMod, err := exec.Command("go", "env", "GOMOD").Output()
	if err != nil {
		return "", fmt.Errorf("find the module's root: %w", err)
	}
	return filepath.Dir(strings.TrimSpace(string(goMod))), nil
}

// GoBuild compiles a main package of this module, given relative to its root, and
// returns the binary's path. The path is the same in every run, so go build links
// only after a change.
func GoBuild(ctx context.Context, entry, name, pkg string) (string, error) {
	root, err := ModuleRoot()
	if err != nil {
		return "", err
	}
	dir, err := Ensure(entry, []string{root}, func(string) error { return nil })
	if err != nil {
		return "", err
	}
	binary := filepath.Join(dir, name)
	return binary, Run(ctx, root, "go", "build", "-buildvcs=false", "-o", binary, pkg)
}

// Classes compiles the source of one Java class, and returns its class path entry.
func Classes(ctx context.Context, class, source string, jars []string) (string, error) {
	return Ensure("class-"+class, append([]string{source}, jars...), func(dir string) error {
		if err := os.WriteFile(filepath.Join(dir, class+".java"), []byte(source), 0o600); err != nil {
			return err
		}
		classpath := strings.Join(jars, string(os.PathListSeparator))
		return Run(ctx, dir, "javac", "-J-XX:TieredStopAtLevel=1", "--release", "17", "-proc:none", "-cp", classpath, class+".java")
	})
}
