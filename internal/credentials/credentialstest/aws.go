package credentialstest

import (
	"os"
	"strings"
	"testing"
)

// IsolateAWS disables every source of the AWS credential chain, including the metadata
// service, so that it finds only what the test sets.
func IsolateAWS(t testing.TB) {
	for _, variable := range os.Environ() {
		if name, _, _ := strings.Cut(variable, "="); strings.HasPrefix(name, "AWS_") {
			t.Setenv(name, "")
		}
	}
	t.Setenv("AWS_EC2_METADATA_DISABLED", "true")
	t.Setenv("AWS_CONFIG_FILE", File(t, "config", ""))
	t.Setenv("AWS_SHARED_CREDENTIALS_FILE", File(t, "credentials", ""))
}
