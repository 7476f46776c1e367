//go:build browser

package web_test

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

const (
	wide, tall = 1280, 720
	// patience bounds a wait for a condition. It is long because the demo first
	// writes its history, and then has to get into trouble.
	patience = 4 * time.Minute
)

// browser is a Chromium tab that notes all that goes wrong in it.
type browser struct {
	ctx    context.Context
	origin string

	mu     sync.Mutex
	faults []string
}

func findChromium(t *testing.T) string {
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

func startBrowser(t *testing.T, origin string) *browser {
	opts := []chromedp.ExecAllocatorOption{chromedp.ExecPath(findChromium(t)), chromedp.WindowSize(wide, tall)}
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

	b := &browser{ctx: ctx, origin: origin}
	if err := chromedp.Listen(ctx, b.watch); err != nil {
		t.Fatal(err)
	}
	if _, err := chromedp.CallBrowser(ctx, cdpbrowser.SetPermission, cdpbrowser.SetPermissionParams{
		Permission: &cdpbrowser.PermissionDescriptor{Name: "clipboard-read"}, Setting: "granted", Origin: origin,
	}); err != nil {
		t.Fatal(err)
	}
	return b
}

func (b *browser) watch(event any) {
	switch e := event.(type) {
	case *runtime.EventExceptionThrown:
		b.fault("exception: %v", e.ExceptionDetails)
	case *runtime.EventConsoleAPICalled:
		b.fault("console.%s was called", e.Type)
	case *log.EventEntryAdded:
		if e.Entry.Level == "error" || e.Entry.Level == "warning" {
			b.fault("console: %s (%s)", e.Entry.Text, e.Entry.URL)
		}
	case *network.EventRequestWillBeSent:
		// The icon of Chromium's own date field is a data URL.
		if !strings.HasPrefix(e.Request.URL, b.origin+"/") && !strings.HasPrefix(e.Request.URL, "data:") {
			b.fault("request to another host: %s", e.Request.URL)
		}
	case *network.EventResponseReceived:
		if e.Response.Status >= http.StatusBadRequest {
			b.fault("status %d from %s", e.Response.Status, e.Response.URL)
		}
	case *network.EventLoadingFailed:
		if !e.Canceled { // leaving a page cancels its refresh
			b.fault("failed request: %s", e.ErrorText)
		}
	}
}

func (b *browser) fault(format string, args ...any) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.faults = append(b.faults, fmt.Sprintf(format, args...))
}

func (b *browser) takeFaults() []string {
	b.mu.Lock()
	defer b.mu.Unlock()
	faults := b.faults
	b.faults = nil
	return faults
}

// step is a subtest that also fails on any fault in the browser.
func (b *browser) step(t *testing.T, name string, test func(*testing.T)) {
	t.Run(name, func(t *testing.T) {
		defer func() {
			for _, fault := range b.takeFaults() {
				t.Error(fault)
			}
		}()
		test(t)
	})
}

func (b *browser) do(t *testing.T, actions ...chromedp.Action[chromedp.Void]) {
	t.Helper()
	ctx, cancel := context.WithTimeout(b.ctx, patience)
	defer cancel()
	if err := chromedp.Do(ctx, actions...); err != nil {
		t.Fatal(err)
	}
}

func (b *browser) open(t *testing.T, path string) {
	t.Helper()
	b.do(t, chromedp.Navigate(b.origin+path))
}

func eval[T any](t *testing.T, b *browser, script string) T {
	t.Helper()
	value, err := chromedp.Run(b.ctx, chromedp.Evaluate[T](script, chromedp.EvalAwaitPromise))
	if err != nil {
		t.Fatalf("%s: %v", script, err)
	}
	return value
}

// shows reports whether both ends of an element's first line can be seen without scrolling.
func (b *browser) shows(t *testing.T, selector string) bool {
	t.Helper()
	return eval[bool](t, b, fmt.Sprintf(`{
		const element = document.querySelector(%q), box = element.getBoundingClientRect();
		[box.left + 8, box.right - 8].every(x => element.contains(document.elementFromPoint(x, box.top + 8)))
	}`, selector))
}

// await waits until a script is true. It asks from outside the page, so that it
// outlasts a navigation.
func (b *browser) await(t *testing.T, script string) {
	t.Helper()
	deadline := time.After(patience)
	for tick := time.Tick(50 * time.Millisecond); ; {
		met, err := chromedp.Run(b.ctx, chromedp.Evaluate[bool](`document.readyState === "complete" && Boolean(`+script+`)`))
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
