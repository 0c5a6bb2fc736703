package page_test

import (
	"bufio"
	"context"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/preadmit/preadmit/internal/report"
	"github.com/preadmit/preadmit/internal/testenv"
)

// browser drives one tab of headless Chromium, by the DevTools protocol on a pair of pipes.
type browser struct {
	t       *testing.T
	out     *os.File
	in      *bufio.Reader
	id      int
	session string
	// problems has exceptions, breaches of the policy, and requests for anything but the page.
	problems []string
}

func newBrowser(t *testing.T) *browser {
	testenv.Slow(t)
	program := testenv.Program(t, "chromium")
	profile, err := os.MkdirTemp("", "preadmit-chromium")
	theirIn, out, errIn := os.Pipe()
	in, theirOut, errOut := os.Pipe()
	if err != nil || errIn != nil || errOut != nil {
		t.Fatal(err, errIn, errOut)
	}
	args := strings.Fields(`--headless --disable-gpu --disable-quic --no-first-run --disable-background-networking
		--disable-component-update --disable-sync --remote-debugging-pipe`)
	if os.Geteuid() == 0 {
		args = append(args, "--no-sandbox")
	}
	// The limit only ends a browser that hangs.
	ctx, cancel := context.WithTimeout(context.Background(), 5*time.Minute)
	cmd := exec.CommandContext(ctx, program, append(args, "--user-data-dir="+profile)...)
	cmd.ExtraFiles = []*os.File{theirIn, theirOut}
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	_, _ = theirIn.Close(), theirOut.Close()
	t.Cleanup(func() {
		// Chromium ends when its pipe does.
		_, _, _, _ = out.Close(), cmd.Wait(), in.Close(), os.RemoveAll(profile)
		cancel()
	})
	b := &browser{t: t, out: out, in: bufio.NewReader(in)}
	target := b.call("Target.createTarget", `{"url": "about:blank"}`).TargetID
	b.session = b.call("Target.attachToTarget", fmt.Sprintf(`{"targetId": %q, "flatten": true}`, target)).SessionID
	for _, domain := range []string{"Page", "Runtime", "Log", "Network"} {
		b.call(domain+".enable", "{}")
	}
	return b
}

type answer struct {
	TargetID, SessionID string
	Result              struct{ Value json.RawMessage }
	ExceptionDetails    json.RawMessage
}

type message struct {
	ID            int
	Method        string
	Params, Error json.RawMessage
	Result        answer
}

func (b *browser) next() (m message) {
	b.t.Helper()
	text, err := b.in.ReadBytes(0)
	if err == nil {
		err = json.Unmarshal(text[:len(text)-1], &m)
	}
	if err != nil || m.Error != nil || m.Result.ExceptionDetails != nil {
		b.t.Fatalf("%v: %s", err, text)
	}
	isOutside := m.Method == "Network.requestWillBeSent" && !strings.Contains(string(m.Params), `"type":"Document"`)
	if isOutside || m.Method == "Runtime.exceptionThrown" || m.Method == "Log.entryAdded" {
		b.problems = append(b.problems, string(m.Params))
	}
	return m
}

func (b *browser) send(method, params string) {
	b.id++
	session := ""
	if b.session != "" {
		session = fmt.Sprintf(`, "sessionId": %q`, b.session)
	}
	if _, err := fmt.Fprintf(b.out, `{"id": %d, "method": %q, "params": %s%s}`+"\x00", b.id, method, params, session); err != nil {
		b.t.Fatal(err)
	}
}

func (b *browser) call(method, params string) answer {
	b.t.Helper()
	b.send(method, params)
	for {
		if m := b.next(); m.ID == b.id {
			return m.Result
		}
	}
}

func (b *browser) open(r report.Report) {
	b.t.Helper()
	var text strings.Builder
	path := filepath.Join(b.t.TempDir(), "report.html")
	if err := report.HTML(&text, r, false); err != nil {
		b.t.Fatal(err)
	}
	if err := os.WriteFile(path, []byte(text.String()), 0o600); err != nil {
		b.t.Fatal(err)
	}
	b.send("Page.navigate", fmt.Sprintf(`{"url": "file://%s"}`, path))
	for b.next().Method != "Page.loadEventFired" || b.value("location.protocol") != "file:" {
		continue
	}
}

// value returns that of a JavaScript expression as a string, once the events before it are handled.
func (b *browser) value(expression string) (text string) {
	b.t.Helper()
	quoted, _ := json.Marshal("new Promise((done) => setTimeout(done)).then(async () => String(" + expression + "))")
	result := b.call("Runtime.evaluate", fmt.Sprintf(`{"expression": %s, "awaitPromise": true}`, quoted)).Result
	if err := json.Unmarshal(result.Value, &text); err != nil {
		b.t.Fatal(err)
	}
	return text
}

func (b *browser) expect(expression, want string) {
	b.t.Helper()
	if got := b.value(expression); got != want {
		b.t.Errorf("%s is %.300q, and not %q", expression, got, want)
	}
}

// press types each key, which is a character or a name such as "Enter".
func (b *browser) press(keys ...string) {
	b.t.Helper()
	for _, key := range keys {
		text := map[string]string{"Enter": "\r"}[key]
		if len(key) == 1 {
			text = key
		}
		code := map[string]int{"Enter": 13, "Tab": 9}[key]
		b.call("Input.dispatchKeyEvent", fmt.Sprintf(`{"type": "keyDown", "key": %q, "text": %q, "windowsVirtualKeyCode": %d}`, key, text, code))
	}
}
