package cli

import (
	"fmt"
	"io"
	"os"
	"slices"
	"sync"

	"golang.org/x/term"

	"github.com/preadmit/preadmit/internal/report"
)

const clearLine = "\r\x1b[K"

// takesEscapes reports whether w is a terminal that can colour text and clear a line.
func (call invocation) takesEscapes(w io.Writer) bool {
	file, isFile := w.(*os.File)
	return isFile && isTerminal(w) && call.getenv("TERM") != "dumb" && enableEscapes(file)
}

// style returns how to print to w, for a value of --color.
func (call invocation) style(w io.Writer, when string) report.Style {
	return report.Style(when == "always" || (when == "auto" && call.getenv("NO_COLOR") == "" && call.takesEscapes(w)))
}

// widthOf returns the number of columns of a terminal, or 0.
func widthOf(w io.Writer) int {
	if file, isFile := w.(*os.File); isFile {
		width, _, _ := term.GetSize(int(file.Fd()))
		return max(width, 0)
	}
	return 0
}

// progress is a line on a terminal that counts the finished apps and names the one that has run longest.
type progress struct {
	lock sync.Mutex
	// terminal is nil where nothing is shown.
	terminal    io.Writer
	done, total int
	running     []string
}

func (call invocation) startProgress(wanted bool) *progress {
	p := &progress{}
	if wanted && call.takesEscapes(call.Err) {
		p.terminal = call.Err
	}
	return p
}

func (p *progress) begin(path string, total int) (finish func()) {
	p.update(func() { p.running, p.total = append(p.running, path), total })
	return func() {
		p.update(func() {
			at := slices.Index(p.running, path)
			p.running, p.done = slices.Delete(p.running, at, at+1), p.done+1
		})
	}
}

func (p *progress) update(change func()) {
	p.lock.Lock()
	defer p.lock.Unlock()
	change()
	if p.terminal == nil || len(p.running) == 0 {
		return
	}
	p.print(p.running[0])
}

// show is for work that is counted elsewhere.
func (p *progress) show(name string, done, total int) {
	p.lock.Lock()
	defer p.lock.Unlock()
	p.done, p.total = done, total
	if p.terminal != nil {
		p.print(name)
	}
}

func (p *progress) print(name string) {
	line := fmt.Sprintf("%d/%d %s", p.done, p.total, report.Plain(name))
	// A line that wraps could not be cleared.
	fmt.Fprintf(p.terminal, "%s%.*s", clearLine, max(widthOf(p.terminal)-1, 20), line)
}

func (p *progress) end() {
	if p.terminal != nil {
		fmt.Fprint(p.terminal, clearLine)
	}
}
