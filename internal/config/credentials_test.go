package config

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/rackpulse/rackpulse/internal/credentials"
	"github.com/rackpulse/rackpulse/internal/credentials/credentialstest"
)

func loadWithFiles(t *testing.T, flags Flags, yaml string, files map[string]string) (Config, error) {
	t.Helper()
	flags.Config = credentialstest.File(t, "rackpulse.yaml", yaml)
	for name, content := range files {
		if err := os.WriteFile(filepath.Join(filepath.Dir(flags.Config), name), []byte(content), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	return flags.Load(func(string) string { return "" })
}

func TestTheManualsCredentialsLoad(t *testing.T) {
	manual, err := os.ReadFile("../../docs/connecting.md")
	if err != nil {
		t.Fatal(err)
	}
	example := func(language string) string {
		return regexp.MustCompile("(?s)```" + language + "\n(.*?)```").FindStringSubmatch(string(manual))[1]
	}
	t.Setenv("KAFKA_PASSWORD", "from-env")
	ca := credentialstest.NewAuthority(t, "CA")
	client := ca.Issue(t, "rackpulse")
	cfg, err := loadWithFiles(t, Flags{}, example("yaml")+"  - {name: java, command_config: client.properties}", map[string]string{
		"ca.pem": ca.CertificatePEM(), "rackpulse.pem": client.CertificatePEM(), "rackpulse.key": client.KeyPEM(), "client-secret": "from-file\r\n",
		"client.properties": example("properties") + "bootstrap.servers=SASL_SSL://a:1, b:2", "truststore.jks": ca.CertificatePEM(),
	})
	if err != nil {
		t.Fatal(err)
	}
	of := map[string]credentials.Credentials{}
	for _, c := range cfg.Clusters {
		of[c.Name] = c.Credentials
		if c.Credentials.TLS == nil || c.Credentials.TLS.AnyHostname {
			t.Errorf("%s has no TLS, or does not verify host names", c.Name)
		}
	}
	open := func(s credentials.Secret) string { text, _ := s.Read(); return text }
	got := strings.Join([]string{
		open(of["scram"].SASL.Password), of["mutual"].Identity().User, open(of["oauth"].SASL.OAuth.ClientSecret),
		of["oauth"].SASL.OAuth.Extensions["logicalCluster"], of["msk"].SASL.AWS.RoleARN, open(of["java"].SASL.Password), strings.Join(cfg.Clusters[4].Brokers, ","),
	}, " ")
	if want := "from-env CN=rackpulse,O=Lab from-file lkc-123 arn:aws:iam::123456789012:role/rackpulse from-env a:1,b:2"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestCommandConfigNeedsNoOtherFlag(t *testing.T) {
	file := credentialstest.File(t, "client.properties", "bootstrap.servers=a:1\nsecurity.protocol=SSL")
	for want, brokers := range map[string][]string{"a:1": nil, "b:2": {"b:2"}} {
		cfg, err := Flags{Brokers: brokers}.Load(func(name string) string { return map[string]string{"RACKPULSE_COMMAND_CONFIG": file}[name] })
		if err != nil || cfg.Clusters[0].Brokers[0] != want || cfg.Clusters[0].Credentials.TLS == nil {
			t.Errorf("got %+v, %v, want TLS to %s", cfg.Clusters, err, want)
		}
	}
}

func TestBadCredentialsNameTheCauseAndNoSecret(t *testing.T) {
	files := map[string]string{"empty": "\n", "latin1": "s3cr3t\xe9", "joined": "bootstrap.servers=a:1,\\\nsasl.password=s3cr3t"}
	for keys, want := range map[string]string{
		"brokers: a:1, sasl: {mechanism: plain, username: u, password: s3cr3t}":      "use password_file or password_env",
		"brokers: a:1, sasl: {mechanism: plain, username: u, password_env: s3cr3t}":  "the name of a variable belongs here",
		"brokers: a:1, sasl: {mechanism: plain, username: u, password_env: UNSET_1}": "cluster default: the variable UNSET_1 is not set",
		"brokers: a:1, sasl: {mechanism: plain, username: u, password_file: empty}":  "is empty",
		"brokers: a:1, sasl: {mechanism: plain, password_env: A, password_file: b}":  "give either",
		"brokers: a:1, sasl: {mechanism: plain, username: u}":                        "PLAIN needs a password",
		"brokers: a:1, sasl: {username: u}":                                          "mechanism is missing",
		"brokers: a:1, sasl: {mechanism: oauthbearer, oauth: {token_url: s3cr3t@x}}": "must be a full URL",
		"brokers: a:1, tls: {key_file: empty}":                                       "without its certificate",
		"brokers: a:1, tls: true, command_config: empty":                             "keep one",
		"brokers: a:1, sasl: {mechanism: plain, username: u, password_file: latin1}": "latin1 cannot be read: line 1 is not valid text",
		"command_config: empty":  "has no bootstrap.servers",
		"command_config: joined": "bootstrap.servers must list",
	} {
		_, err := loadWithFiles(t, Flags{}, "clusters: {"+keys+"}", files)
		if err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "s3cr3t") {
			t.Errorf("%s: got %v, want %q", keys, err, want)
		}
	}
}
