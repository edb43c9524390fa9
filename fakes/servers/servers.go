// Package servers gives tests the real servers that .ci/servers has started.
package servers

import (
	"os"
	"strings"
	"testing"
)

// Address returns where the named server is, in the form that its file in
// .ci/servers.d describes; by default host:port.
// Without that server the test is skipped, except under CI=true, where it fails.
func Address(t testing.TB, name string) string {
	t.Helper()
	variable := "WEIR_TEST_" + strings.ToUpper(name)
	address := os.Getenv(variable)
	if address == "" {
		reason := variable + ` is not set; run: eval "$(.ci/servers start ` + name + `)"`
		if os.Getenv("CI") == "true" {
			t.Fatal(reason)
		}
		t.Skip(reason)
	}
	return address
}
