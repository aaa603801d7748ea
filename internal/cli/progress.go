package cli

import (
	"sync"
	"time"

	"github.com/schollz/progressbar/v3"
)

const progressDelay = 300 * time.Millisecond

// progress is a bar that appears once work has taken a while. A nil one shows nothing.
// Errors in drawing it are ignored, as they harm nothing.
type progress struct {
	mu      sync.Mutex
	bar     *progressbar.ProgressBar
	done    int64
	showsAt time.Time
}

// newProgress returns nil unless standard error is a terminal. total is -1 if it is unknown.
func (t Terminal) newProgress(activity string, total int64, inBytes bool) *progress {
	if !IsTerminal(t.Err) || total == 0 {
		return nil
	}
	bar := progressbar.NewOptions64(total,
		progressbar.OptionSetWriter(t.Err),
		progressbar.OptionSetDescription(activity),
		progressbar.OptionShowBytes(inBytes),
		progressbar.OptionThrottle(100*time.Millisecond),
		progressbar.OptionClearOnFinish(),
		progressbar.OptionSetSpinnerChangeInterval(0),
		progressbar.OptionFullWidth(),
	)
	return &progress{bar: bar, showsAt: time.Now().Add(progressDelay)}
}

func (p *progress) add(n int) {
	if p == nil {
		return
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	p.done += int64(n)
	if time.Now().After(p.showsAt) {
		_ = p.bar.Set64(p.done)
	}
}

// clear takes the bar off the screen until its next step.
func (p *progress) clear() {
	if p == nil {
		return
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	_ = p.bar.Clear()
}
