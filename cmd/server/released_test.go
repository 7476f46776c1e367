package main

import (
	"flag"
	"go/ast"
	"go/doc"
	"go/parser"
	"go/token"
	"net/http"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/alecthomas/kong"
	"github.com/getkin/kin-openapi/openapi3"
	"github.com/go-chi/chi/v5"
	"go.yaml.in/yaml/v3"

	"github.com/rackpulse/rackpulse/internal/auth"
	"github.com/rackpulse/rackpulse/internal/config"
	"github.com/rackpulse/rackpulse/internal/insight"
	"github.com/rackpulse/rackpulse/internal/report"
	"github.com/rackpulse/rackpulse/internal/testkit"
	"github.com/rackpulse/rackpulse/web"
)

var release = flag.Bool("release", false, "add today's public names to the released ones")

const releasedFile = "cmd/server/testdata/released.txt"

func TestReleasedNamesRemain(t *testing.T) {
	t.Chdir("../..")
	s := &surface{T: t}
	s.commandLine("rackpulse", kong.Must(new(commandLine)).Model.Node)
	s.config()
	s.routes()
	s.api()
	s.clusterMetrics()
	s.processMetrics()
	s.webhookBody()
	s.inspectOutput()
	for _, dir := range []string{"collector", "docs", "migrations", "store", "web"} {
		s.goPackage(dir)
	}

	released := strings.FieldsFunc(s.read(releasedFile), func(r rune) bool { return r == '\n' || r == '\r' })
	for _, name := range released {
		if !slices.Contains(s.names, name) {
			t.Errorf("%q is released, so it must keep working", name)
		}
	}
	if *release {
		all := slices.Compact(slices.Sorted(slices.Values(append(released, s.names...))))
		testkit.Must(t, os.WriteFile(releasedFile, []byte(strings.Join(all, "\n")+"\n"), 0o644))
	}
}

// surface collects the current public names, each prefixed with its kind.
type surface struct {
	*testing.T
	names []string
}

func (s *surface) add(words ...string) { s.names = append(s.names, strings.Join(words, " ")) }

func (s *surface) read(file string) string {
	text, err := os.ReadFile(file)
	testkit.Must(s, err)
	return string(text)
}

func (s *surface) commandLine(command string, node *kong.Node) {
	s.add("command", command)
	for _, f := range node.Flags {
		s.add("flag", command, "--"+f.Name)
	}
	for _, child := range node.Children {
		if !child.Hidden {
			s.commandLine(command+" "+child.Name, child)
		}
	}
}

// config reads the keys from the example file, which another test checks against the schema.
func (s *surface) config() {
	const example = "rackpulse.example.yaml"
	_, err := config.Flags{}.Load(func(name string) string {
		s.add("variable", name)
		return map[string]string{"RACKPULSE_CONFIG": example}[name]
	})
	testkit.Must(s, err)

	var root yaml.Node
	testkit.Must(s, yaml.Unmarshal([]byte(regexp.MustCompile(`(?m)^( *)#(\S)`).ReplaceAllString(s.read(example), "$1$2")), &root))
	var walk func(place string, n *yaml.Node)
	walk = func(place string, n *yaml.Node) {
		for i, child := range n.Content {
			switch {
			case n.Kind != yaml.MappingNode:
				walk(place, child)
			case i%2 == 0:
				key := child.Value
				if strings.HasSuffix(place, ".zones.") || strings.HasSuffix(place, ".extensions.") {
					key = "*" // the user's own
				}
				s.add("key", place+key)
				walk(place+key+".", n.Content[i+1])
			}
		}
	}
	walk("", &root)
}

type fixedClusters []*insight.Cluster

func (c fixedClusters) Clusters() []*insight.Cluster { return c }
func (fixedClusters) Ready() bool                    { return false }

func (s *surface) routes() {
	gate := &auth.Authenticator{Settings: auth.Settings{OIDC: &auth.OIDC{}}}
	site := web.New(web.Options{Present: fixedClusters{}, Reports: &report.Generator{}, Ingest: http.NotFoundHandler(), Gate: gate})
	testkit.Must(s, chi.Walk(site.(chi.Routes), func(method, route string, _ http.Handler, _ ...func(http.Handler) http.Handler) error {
		pushes := strings.HasPrefix(route, "/ingest/") || route == "/v1/metrics" // routed for every method
		if method == http.MethodPost || !pushes && !strings.HasPrefix(route, "/static/") {
			s.add("route", method, route)
		}
		return nil
	}))
}

// api reads the OpenAPI document, which other tests check against real responses.
func (s *surface) api() {
	document, err := openapi3.NewLoader().LoadFromFile("docs/openapi.json")
	testkit.Must(s, err)
	for route, p := range document.Paths.Map() {
		for method, operation := range p.Operations() {
			s.add("answer", method, route, typeOf(operation.Responses.Status(http.StatusOK).Value.Content["application/json"].Schema))
			for _, parameter := range operation.Parameters {
				if parameter.Value.In == "query" {
					s.add("parameter", method, route, parameter.Value.Name)
				}
			}
		}
	}
	for name, schema := range document.Components.Schemas {
		for field, of := range schema.Value.Properties {
			s.add("json", name+"."+field, typeOf(of))
		}
	}
}

func typeOf(schema *openapi3.SchemaRef) string {
	switch {
	case schema.Ref != "":
		return path.Base(schema.Ref)
	case schema.Value.AllOf != nil:
		return typeOf(schema.Value.AllOf[0])
	case schema.Value.Items != nil:
		return "[]" + typeOf(schema.Value.Items)
	}
	return strings.Join(schema.Value.Type.Slice(), "")
}

func (s *surface) goPackage(dir string) {
	sources, _ := filepath.Glob(dir + "/*.go")
	positions := token.NewFileSet()
	var files []*ast.File
	for _, source := range sources {
		file, err := parser.ParseFile(positions, source, nil, 0)
		testkit.Must(s, err)
		files = append(files, file)
	}
	exported, err := doc.NewFromFiles(positions, files, dir)
	testkit.Must(s, err)

	functions, values := exported.Funcs, slices.Concat(exported.Consts, exported.Vars)
	for _, t := range exported.Types {
		functions, values = append(functions, t.Funcs...), slices.Concat(values, t.Consts, t.Vars)
		s.add("go", dir+"."+t.Name)
		for _, method := range t.Methods {
			s.add("go", dir+"."+t.Name+"."+method.Name)
		}
		ast.Inspect(t.Decl, func(n ast.Node) bool {
			member, found := n.(*ast.Field)
			if found {
				for _, name := range member.Names {
					s.add("go", dir+"."+t.Name+"."+name.Name)
				}
			}
			return !found
		})
	}
	for _, f := range functions {
		s.add("go", dir+"."+f.Name)
	}
	for _, v := range values {
		for _, name := range v.Names {
			s.add("go", dir+"."+name)
		}
	}
}
