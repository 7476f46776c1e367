package cache

import (
	"context"
	"encoding/xml"
	"os"
	"path/filepath"
)

const copyDependencies = "org.apache.maven.plugins:maven-dependency-plugin:3.8.1:copy-dependencies"

// Artifact names a jar in Maven Central.
type Artifact struct {
	Group   string `xml:"groupId"`
	Name    string `xml:"artifactId"`
	Version string `xml:"version"`
}

type project struct {
	XMLName xml.Name `xml:"project"`
	Model   string   `xml:"modelVersion"`
	Artifact
	Dependencies []Artifact `xml:"dependencies>dependency"`
}

// Jars resolves artifacts and their runtime dependencies with Maven, and
// returns the paths of the jars.
func Jars(ctx context.Context, name string, artifacts ...Artifact) ([]string, error) {
	pom, err := xml.Marshal(project{
		Model:        "4.0.0",
		Artifact:     Artifact{Group: "rackpulse", Name: "lab", Version: "1"},
		Dependencies: artifacts,
	})
	if err != nil {
		return nil, err
	}
	dir, err := Ensure(name, []string{string(pom)}, func(dir string) error {
		if err := os.WriteFile(filepath.Join(dir, "pom.xml"), pom, 0o600); err != nil {
			return err
		}
		return Run(ctx, dir, "mvn", "--batch-mode", "--quiet", copyDependencies,
			"-DincludeScope=runtime", "-DoutputDirectory=.")
	})
	if err != nil {
		return nil, err
	}

	files, err := os.ReadDir(dir)
	if err != nil {
		return nil, err
	}
	var jars []string
	for _, file := range files {
		if filepath.Ext(file.Name()) == ".jar" {
			jars = append(jars, filepath.Join(dir, file.Name()))
		}
	}
	return jars, nil
}
