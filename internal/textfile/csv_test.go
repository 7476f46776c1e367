package textfile

import "testing"

func TestCSVText(t *testing.T) {
	for name, want := range map[string]string{
		"orders": "orders", "2fa-service": "2fa-service", "marketing": "marketing", "marketing-2": "marketing-2", "注文": "注文", "a;b": "a;b", "..": "..",
		"=1+1": "'=1+1", "+1": "'+1", "-x": "'-x", "@sum": "'@sum", " =1": "' =1", "a;=1+1": "a;'=1+1", "\t=1": `\u0009=1`,
		"007": `="007"`, "1e5": `="1e5"`, "1-2": `="1-2"`, "MAR-1": `="MAR-1"`, "1 march": `="1 march"`, "TRUE": `="TRUE"`, "#N/A": `="#N/A"`,
		"12345678901234567890": `="12345678901234567890"`, "bad\xff": `bad\xff`,
	} {
		if got := CSVText(name); got != want {
			t.Errorf("%q became %q, want %q", name, got, want)
		}
	}
}
