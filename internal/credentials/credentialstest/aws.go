package credentialstest

import (
	"os"
	"strings"
	"testing"
)

// IsolateAWS leaves the AWS credential chain nothing to find and no host to ask,
// but for what the test then sets.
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
