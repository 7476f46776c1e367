package saslauth

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/url"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	v4 "github.com/aws/aws-sdk-go-v2/aws/signer/v4"

	"github.com/rackpulse/rackpulse/internal/credentials"
	"github.com/rackpulse/rackpulse/internal/credentials/credentialstest"
)

// mskHost is only ever signed, never dialled.
const mskHost = "b-1.shop.abc123.c2.kafka.eu-west-1.amazonaws.com"

func newIAM(t *testing.T, settings credentials.AWS) *Mechanism {
	t.Helper()
	m, err := New(&credentials.SASL{Mechanism: credentials.MSKIAM, AWS: settings})
	must(t, err)
	return m
}

// wantSignedBy signs the same request with the SDK's signer, and compares.
func wantSignedBy(t *testing.T, m *Mechanism, keys aws.Credentials) {
	t.Helper()
	_, message, err := m.Authenticate(t.Context(), mskHost+":9098")
	must(t, err)
	var sent map[string]string
	must(t, json.Unmarshal(message, &sent))
	at, err := time.Parse("20060102T150405Z", sent["x-amz-date"])
	must(t, err)

	const hashOfNothing = "e3b0c44298fc1c149afbf4c8996fb92427ae41e4649b934ca495991b7852b855"
	request, err := http.NewRequest(http.MethodGet, "kafka://"+mskHost+"/?Action=kafka-cluster:Connect&X-Amz-Expires=900", nil)
	must(t, err)
	signed, _, err := v4.NewSigner().PresignHTTP(t.Context(), keys, request, hashOfNothing, "kafka-cluster", "eu-west-1", at)
	must(t, err)
	presigned, err := url.Parse(signed)
	must(t, err)
	for name, values := range presigned.Query() {
		if got := sent[strings.ToLower(name)]; got != values[0] {
			t.Errorf("%s is %q, want %q", name, got, values[0])
		}
	}
}

func TestIAMSignsWithCredentialChainKeys(t *testing.T) {
	credentialstest.IsolateAWS(t)
	t.Setenv("AWS_ACCESS_KEY_ID", "FROMENV")
	t.Setenv("AWS_SECRET_ACCESS_KEY", "one")
	t.Setenv("AWS_SHARED_CREDENTIALS_FILE", credentialstest.File(t, "credentials", "[ops]\naws_access_key_id=FROMFILE\naws_secret_access_key=two\n"))

	wantSignedBy(t, newIAM(t, credentials.AWS{}), aws.Credentials{AccessKeyID: "FROMENV", SecretAccessKey: "one"})
	wantSignedBy(t, newIAM(t, credentials.AWS{Profile: "ops"}), aws.Credentials{AccessKeyID: "FROMFILE", SecretAccessKey: "two"})
}

func TestAnAssumedRoleIsRenewedBeforeItExpires(t *testing.T) {
	var calls atomic.Int32
	sts := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if got := r.FormValue("RoleSessionName") + " " + r.FormValue("ExternalId"); got != "rackpulse shared" {
			t.Errorf("the session and external id are %q", got)
		}
		n, lifetime := calls.Add(1), time.Hour
		if n == 1 {
			lifetime = time.Minute
		}
		fmt.Fprintf(w, `<AssumeRoleResponse><AssumeRoleResult><Credentials><AccessKeyId>ROLE%d</AccessKeyId><SecretAccessKey>key</SecretAccessKey>
			<SessionToken>a+b/c</SessionToken><Expiration>%s</Expiration></Credentials></AssumeRoleResult></AssumeRoleResponse>`, n, time.Now().Add(lifetime).UTC().Format(time.RFC3339))
	}))
	defer sts.Close()
	credentialstest.IsolateAWS(t)
	t.Setenv("AWS_ENDPOINT_URL", sts.URL)
	t.Setenv("AWS_ACCESS_KEY_ID", "BASE")
	t.Setenv("AWS_SECRET_ACCESS_KEY", "base")

	m := newIAM(t, credentials.AWS{RoleARN: "arn:aws:iam::123456789012:role/rackpulse", ExternalID: "shared"})
	for _, id := range []string{"ROLE1", "ROLE2", "ROLE2"} {
		wantSignedBy(t, m, aws.Credentials{AccessKeyID: id, SecretAccessKey: "key", SessionToken: "a+b/c"})
	}
}

func TestIAMFailuresNameTheCauseAndNoSecret(t *testing.T) {
	credentialstest.IsolateAWS(t)
	t.Setenv("AWS_CONFIG_FILE", credentialstest.File(t, "config",
		"[profile garbled]\ncredential_process = echo "+secret+"\n[profile static]\naws_access_key_id=A\naws_secret_access_key="+secret+"\n"))
	for profile, want := range map[string]string{
		"":        "the AWS credential chain gave no credentials",
		"absent":  "absent",
		"garbled": "credential_process failed",
		"static":  "set AWS_REGION",
	} {
		_, _, err := newIAM(t, credentials.AWS{Profile: profile}).Authenticate(t.Context(), "kafka.test:9098")
		wantError(t, err, want)
	}
}
