package collector_test

import (
	"crypto/tls"
	"crypto/x509"
	"os"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/rackpulse/rackpulse/collector"
	"github.com/rackpulse/rackpulse/internal/cluster"
	"github.com/rackpulse/rackpulse/internal/credentials"
	"github.com/rackpulse/rackpulse/internal/credentials/credentialstest"
)

const password = "s3cr3t"

func startSingleBroker(t *testing.T, opts ...kfake.Opt) *kfake.Cluster {
	t.Helper()
	kafka, err := kfake.NewCluster(append(opts, kfake.NumBrokers(1), kfake.SeedTopics(1, "orders", "__consumer_offsets"))...)
	must(t, err)
	t.Cleanup(kafka.Close)
	return kafka
}

func store(t *testing.T, pem string) *credentials.Store {
	return credentials.StoreFile(credentialstest.File(t, "store.pem", pem), nil)
}

func requireClientCert(server *tls.Config, ca credentialstest.Pair) *tls.Config {
	server.ClientAuth, server.ClientCAs = tls.RequireAndVerifyClientCert, x509.NewCertPool()
	server.ClientCAs.AddCert(ca.Certificate)
	return server
}

func countRequests(kafka *kfake.Cluster) *atomic.Int64 {
	var n atomic.Int64
	kafka.Control(func(kmsg.Request) (kmsg.Response, error, bool) {
		n.Add(1)
		return nil, nil, false
	})
	return &n
}

// bothLibrariesWork reports whether sarama has read offsets and franz-go has fetched a
// log.
func bothLibrariesWork(snap *cluster.Snapshot) bool {
	return sourceOf(snap, cluster.SourceOffsets).State == cluster.SourceOK && sourceOf(snap, cluster.SourceOffsetsTopic).State == cluster.SourceOK
}

func TestBothLibrariesAuthenticateOverMutualTLS(t *testing.T) {
	t.Parallel()
	ca := credentialstest.NewAuthority(t, "CA")
	client := ca.Issue(t, "rackpulse")
	for _, mechanism := range []credentials.Mechanism{credentials.Plain, credentials.ScramSHA256, credentials.ScramSHA512} {
		t.Run(string(mechanism), func(t *testing.T) {
			t.Parallel()
			kafka := startSingleBroker(t, kfake.TLS(requireClientCert(ca.Issue(t, "broker").Server(), ca)), kfake.EnableSASL(), kfake.Superuser(string(mechanism), "user", password))
			received := countRequests(kafka)
			c := newCollector(t, collector.Config{Brokers: kafka.ListenAddrs(), Credentials: credentials.Credentials{
				TLS:  &credentials.TLS{CA: store(t, ca.CertificatePEM()), Certificate: store(t, client.KeyPEM()+client.CertificatePEM())},
				SASL: &credentials.SASL{Mechanism: mechanism, Username: "user", Password: credentials.Text(password)},
			}})
			// The request count matches the broker's only if it is taken above the TLS
			// layer.
			var metered int
			snap := collectUntil(t, c, func(snap *cluster.Snapshot) bool {
				metered += snap.Requests
				return bothLibrariesWork(snap) && int64(metered) == received.Load()
			})
			want(t, "identity", snap.Identity, cluster.Identity{Kind: cluster.NamedUser, User: "user", Secured: true})
		})
	}
}

// interceptSASL makes a broker without SASL accept any mechanism. respond fills in
// each response.
func interceptSASL(kafka *kfake.Cluster, respond func(sent []byte, response *kmsg.SASLAuthenticateResponse)) {
	kafka.Control(func(request kmsg.Request) (kmsg.Response, error, bool) {
		kafka.KeepControl()
		response := request.ResponseKind()
		if request, ok := request.(*kmsg.SASLAuthenticateRequest); ok {
			respond(request.SASLAuthBytes, response.(*kmsg.SASLAuthenticateResponse))
			return response, nil, true
		}
		return response, nil, request.Key() == kmsg.SASLHandshake.Int16()
	})
}

func TestBothLibrariesAuthenticateWithIAM(t *testing.T) {
	credentialstest.IsolateAWS(t)
	t.Setenv("AWS_REGION", "eu-west-1")
	t.Setenv("AWS_ACCESS_KEY_ID", "KEYID")
	t.Setenv("AWS_SECRET_ACCESS_KEY", password)
	kafka := startSingleBroker(t)
	var authentications atomic.Int32
	interceptSASL(kafka, func(sent []byte, response *kmsg.SASLAuthenticateResponse) {
		wantPhrases(t, string(sent), `"x-amz-credential":"KEYID/`, `"action":"kafka-cluster:Connect"`)
		authentications.Add(1)
		response.SASLAuthBytes = []byte(`{"version":"2020_10_22"}`)
	})
	c := newCollector(t, collector.Config{Brokers: kafka.ListenAddrs(), Credentials: credentials.Credentials{SASL: &credentials.SASL{Mechanism: credentials.MSKIAM}}})
	collectUntil(t, c, func(snap *cluster.Snapshot) bool { return bothLibrariesWork(snap) && authentications.Load() > 1 })
}

func TestSessionRenewalRereadsThePasswordFile(t *testing.T) {
	t.Parallel()
	kafka := startSingleBroker(t)
	var last atomic.Value
	interceptSASL(kafka, func(sent []byte, response *kmsg.SASLAuthenticateResponse) {
		last.Store(string(sent))
		response.SessionLifetimeMillis = 50 // the fake does not enforce it
	})
	file := credentialstest.File(t, "password", "old")
	c := newCollector(t, collector.Config{Brokers: kafka.ListenAddrs(), SkipOffsetsTopic: true, Credentials: credentials.Credentials{
		SASL: &credentials.SASL{Mechanism: credentials.Plain, Username: "user", Password: credentials.FromFile(file)},
	}})
	collect(t, c)
	must(t, os.WriteFile(file, []byte("new"), 0o600))
	collectUntil(t, c, func(*cluster.Snapshot) bool { return last.Load() == "\x00user\x00new" })
}

func TestASecuredConnectionThatFailsNamesTheCause(t *testing.T) {
	t.Parallel()
	ca, other := credentialstest.NewAuthority(t, "CA"), credentialstest.NewAuthority(t, "Other")
	expired := func(c *x509.Certificate) {
		c.NotBefore, c.NotAfter = time.Time{}.AddDate(2000, 0, 0), time.Time{}.AddDate(2001, 0, 0)
	}
	serve := func(config *tls.Config) string { return startSingleBroker(t, kfake.TLS(config)).ListenAddrs()[0] }
	oneWay, twoWay := serve(ca.Issue(t, "broker").Server()), serve(requireClientCert(ca.Issue(t, "broker").Server(), ca))
	presenting := func(p credentialstest.Pair) credentials.Credentials {
		return credentials.Credentials{TLS: &credentials.TLS{CA: store(t, ca.CertificatePEM()), Certificate: store(t, p.CertificatePEM()), Key: store(t, p.KeyPEM())}}
	}
	trusting := func(ca credentialstest.Pair, name string, anyHostname bool) credentials.Credentials {
		return credentials.Credentials{TLS: &credentials.TLS{CA: store(t, ca.CertificatePEM()), ServerName: name, AnyHostname: anyHostname}}
	}
	plain := credentials.Credentials{SASL: &credentials.SASL{Mechanism: credentials.Plain, Username: "user", Password: credentials.Text(password)}}
	echoing := startSingleBroker(t)
	interceptSASL(echoing, func(sent []byte, response *kmsg.SASLAuthenticateResponse) {
		response.ErrorCode, response.ErrorMessage = kerr.SaslAuthenticationFailed.Code, new("got "+strings.ReplaceAll(string(sent), "\x00", " "))
	})

	for _, c := range []struct {
		address string
		with    credentials.Credentials
		cause   string
	}{
		{oneWay, trusting(other, "", false), `unknown CA, "CN=CA,O=Lab"`},
		{oneWay, trusting(other, "", true), "unknown CA"},
		{oneWay, trusting(ca, "kafka.test", false), "not for kafka.test, but for 127.0.0.1"},
		{oneWay, trusting(ca, "kafka.test", true), ""},
		{oneWay, plain, "expects TLS"},
		{serve(ca.Issue(t, "broker", expired).Server()), trusting(ca, "", false), "certificate that expired on 2002-01-01"},
		{twoWay, trusting(ca, "", false), "requires a client certificate"},
		{twoWay, presenting(other.Issue(t, "me")), `does not trust the issuer, "CN=Other,O=Lab"`},
		{twoWay, presenting(ca.Issue(t, "me", expired)), "which expired on"},
		{listenAndSend(t, "HTTP/1.1 400 Bad Request\r\n\r\n"), trusting(ca, "", false), "does not speak TLS"},
		{listenAndSend(t, "HTTP/1.1 400 Bad Request\r\n\r\n"), plain, "answered in HTTP"},
		{echoing.ListenAddrs()[0], plain, `the username or password of "user" is wrong (got user [secret])`},
		{startSingleBroker(t, kfake.EnableSASL(), kfake.Superuser("PLAIN", "user", "another")).ListenAddrs()[0], plain, "likely the username or password"},
	} {
		_, err := newCollector(t, collector.Config{Brokers: []string{c.address}, Credentials: c.with}).Collect(t.Context())
		if (err == nil) != (c.cause == "") || err != nil && !strings.Contains(err.Error(), c.cause) {
			t.Errorf("got %v, want %q", err, c.cause)
		}
	}
}
