//go:build browser

package browser_test

import (
	"context"
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"strings"
	"sync"
	"testing"
	"time"

	cdpbrowser "github.com/chromedp/cdproto/browser"
	"github.com/chromedp/cdproto/log"
	"github.com/chromedp/cdproto/network"
	"github.com/chromedp/cdproto/runtime"
	"github.com/chromedp/chromedp"
)

// The size of the window, in CSS pixels.
const viewportWidth, viewportHeight = 1280, 720

// timeout bounds an action or a wait. It is long because the demo must write its
// history and then develop a problem.
const timeout = 4 * time.Minute

// Tab is a Chromium tab. It records every script error, failed request and request
// to another host.
type Tab struct {
	Context context.Context // for chromedp calls
	Origin  string

	mu   sync.Mutex
	errs []string
}

func findExecutable(t *testing.T) string {
	names := []string{"chromium", "chromium-browser", "google-chrome"}
	if path := os.Getenv("RACKPULSE_CHROMIUM"); path != "" {
		names = []string{path}
	}
	for _, name := range names {
		if path, err := exec.LookPath(name); err == nil {
			return path
		}
	}
	t.Fatalf("found none of %v: install Chromium, or set RACKPULSE_CHROMIUM to its path", names)
	return ""
}

// startBrowser opens a tab for the server at origin, and closes it when the test ends.
func startBrowser(t *testing.T, origin string) *Tab {
	opts := []chromedp.ExecAllocatorOption{chromedp.ExecPath(findExecutable(t)), chromedp.WindowSize(viewportWidth, viewportHeight)}
	for _, flag := range []string{
		"headless", "disable-gpu", "disable-quic", "no-first-run", "disable-dev-shm-usage",
		"disable-background-networking", "disable-component-update", "disable-sync",
	} {
		opts = append(opts, chromedp.Flag(flag, true))
	}
	opts = append(opts, chromedp.Flag("no-sandbox", os.Geteuid() == 0)) // Chromium will not start as root without it
	ctx, stop := chromedp.NewExecAllocator(t.Context(), opts...)
	t.Cleanup(stop)
	ctx, closeTab := chromedp.NewContext(ctx)
	t.Cleanup(closeTab)

	tab := &Tab{Context: ctx, Origin: origin}
	if err := chromedp.Listen(ctx, tab.onEvent); err != nil {
		t.Fatal(err)
	}
	if _, err := chromedp.CallBrowser(ctx, cdpbrowser.SetPermission, cdpbrowser.SetPermissionParams{
		Permission: &cdpbrowser.PermissionDescriptor{Name: "clipboard-read"}, Setting: "granted", Origin: origin,
	}); err != nil {
		t.Fatal(err)
	}
	return tab
}

func (tab *Tab) onEvent(event any) {
	switch e := event.(type) {
	case *runtime.EventExceptionThrown:
		tab.recordError("exception: %v", e.ExceptionDetails)
	case *runtime.EventConsoleAPICalled:
		tab.recordError("console.%s was called", e.Type)
	case *log.EventEntryAdded:
		if e.Entry.Level == "error" || e.Entry.Level == "warning" {
			tab.recordError("console: %s (%s)", e.Entry.Text, e.Entry.URL)
		}
	case *network.EventRequestWillBeSent:
		// The icon of Chromium's own date field is a data URL.
		if !strings.HasPrefix(e.Request.URL, tab.Origin+"/") && !strings.HasPrefix(e.Request.URL, "data:") {
			tab.recordError("request to another host: %s", e.Request.URL)
		}
	case *network.EventResponseReceived:
		if e.Response.Status >= http.StatusBadRequest {
			tab.recordError("status %d from %s", e.Response.Status, e.Response.URL)
		}
	case *network.EventLoadingFailed:
		if !e.Canceled { // leaving a page cancels its refresh
			tab.recordError("failed request: %s", e.ErrorText)
		}
	}
}

func (tab *Tab) recordError(format string, args ...any) {
	tab.mu.Lock()
	defer tab.mu.Unlock()
	tab.errs = append(tab.errs, fmt.Sprintf(format, args...))
}

// TakeErrors returns the recorded errors and clears them.
func (tab *Tab) TakeErrors() []string {
	tab.mu.Lock()
	defer tab.mu.Unlock()
	errs := tab.errs
	tab.errs = nil
	return errs
}

// Step runs a subtest that also fails on any error that the tab records.
func (tab *Tab) Step(t *testing.T, name string, test func(*testing.T)) {
	t.Run(name, func(t *testing.T) {
		defer func() {
			for _, text := range tab.TakeErrors() {
				t.Error(text)
			}
		}()
		test(t)
	})
}

// Do runs the actions, and ends the test if one fails.
func (tab *Tab) Do(t *testing.T, actions ...chromedp.Action[chromedp.Void]) {
	t.Helper()
	ctx, cancel := context.WithTimeout(tab.Context, timeout)
	defer cancel()
	if err := chromedp.Do(ctx, actions...); err != nil {
		t.Fatal(err)
	}
}

// Open navigates to a path on the server.
func (tab *Tab) Open(t *testing.T, path string) {
	t.Helper()
	tab.Do(t, chromedp.Navigate(tab.Origin+path))
}

// eval returns the value of a script, which may be a promise.
func eval[T any](t *testing.T, tab *Tab, script string) T {
	t.Helper()
	value, err := chromedp.Run(tab.Context, chromedp.Evaluate[T](script, chromedp.EvalAwaitPromise))
	if err != nil {
		t.Fatalf("%s: %v", script, err)
	}
	return value
}

// IsVisible reports whether both ends of an element's first line are on screen and uncovered.
func (tab *Tab) IsVisible(t *testing.T, selector string) bool {
	t.Helper()
	return eval[bool](t, tab, fmt.Sprintf(`{
		const element = document.querySelector(%q), box = element.getBoundingClientRect();
		[box.left + 8, box.right - 8].every(x => element.contains(document.elementFromPoint(x, box.top + 8)))
	}`, selector))
}

// Await waits until a script is true. It polls from outside the page, so it survives a navigation.
func (tab *Tab) Await(t *testing.T, script string) {
	t.Helper()
	deadline := time.After(timeout)
	for tick := time.Tick(50 * time.Millisecond); ; {
		met, err := chromedp.Run(tab.Context, chromedp.Evaluate[bool](`document.readyState === "complete" && Boolean(`+script+`)`))
		if met {
			return
		}
		select {
		case <-tick:
		case <-deadline:
			t.Fatalf("never true: %s (last error: %v)", script, err)
		}
	}
}
