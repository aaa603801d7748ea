package search

import (
	"context"
	"runtime"
	"sync"
	"time"

	"github.com/millrace/millrace/internal/auth"
	"github.com/millrace/millrace/internal/base/fault"
)

// A search cannot be told from its rule to be cheap or costly, so each starts in the quick lane. One that is not done
// within a slice of time moves to the slow lane, which has half of the cores. There searches take turns, a slice each.
const (
	slice = 25 * time.Millisecond
	// quickPerCore is more than one because a search also waits for the database.
	quickPerCore = 4

	// A slow search keeps its memory between its turns, so only so many may be open. Another ends after its first slice.
	maxSlow            = 64
	maxSlowPerKey      = 48
	maxSlowPerCustomer = 8

	// A rule of more than wideRule bytes may hold a page of postings for each of thousands of terms. It starts in the
	// slow lane, and only maxWide are open at once, one for each key.
	wideRule = 1 << 10
	maxWide  = 2
)

// Caller is whom a search is for. Callers get equal turns, however many searches each has sent.
type Caller struct {
	ID string
	// Customer keeps all of the caller's searches together, the quick ones too, to as many cores as the slow lane has.
	Customer bool
	// Key decides which lists a rule may name.
	Key *auth.Key
}

// CallerOf returns the caller that a key stands for. Each user with a token is a customer of their own.
func CallerOf(key *auth.Key) Caller {
	if key.User != "" {
		return Caller{ID: key.ID + " " + key.User, Customer: true, Key: key}
	}
	return Caller{ID: key.ID, Customer: key.Tied(), Key: key}
}

// semaphore admits its waiters in the order in which they came.
type semaphore chan struct{}

// admission decides which searches run.
type admission struct {
	quick, slow, wide semaphore

	mu       sync.Mutex
	accounts map[string]*account
	slowOpen int
}

// account is what one caller's open searches share. Its semaphores come before the admission's, so that a caller
// never has more than a few places in those queues.
type account struct {
	turns, wide    semaphore
	open, slowOpen int
}

func newAdmission() *admission {
	cores := runtime.GOMAXPROCS(0)
	return &admission{
		quick:    make(semaphore, quickPerCore*cores),
		slow:     make(semaphore, max(1, cores/2)),
		wide:     make(semaphore, maxWide),
		accounts: map[string]*account{},
	}
}

// ticket is one search's leave to run. It serves one goroutine.
type ticket struct {
	admission *admission
	caller    Caller
	account   *account
	ended     <-chan struct{}

	deadline, sliceEnds time.Time
	isSlow, timedOut    bool
	// turn is held while the search runs, and room until it ends.
	turn, room [2]semaphore
}

// enter waits for a search's first turn, for as long as the search may take. The caller must call leave.
func (a *admission) enter(ctx context.Context, caller Caller, ruleBytes int, limit time.Duration) (*ticket, error) {
	t := &ticket{admission: a, caller: caller, ended: ctx.Done(), deadline: time.Now().Add(limit)}
	a.mu.Lock()
	t.account = a.accounts[caller.ID]
	if t.account == nil {
		t.account = &account{turns: make(semaphore, cap(a.slow)), wide: make(semaphore, 1)}
		a.accounts[caller.ID] = t.account
	}
	t.account.open++
	a.mu.Unlock()

	var admitted bool
	switch {
	case ruleBytes > wideRule:
		admitted = t.acquire(&t.room, t.account.wide, a.wide) && t.acquire(&t.turn, t.account.turns, a.slow)
	case caller.Customer:
		admitted = t.acquire(&t.turn, t.account.turns, a.quick)
	default:
		admitted = t.acquire(&t.turn, a.quick)
	}
	if !admitted {
		t.leave()
		return nil, fault.New(fault.Busy, "overloaded",
			"Too many searches are running for this one to start. Send it again shortly, or send fewer at once.")
	}
	t.sliceEnds = time.Now().Add(min(slice, limit))
	return t, nil
}

// acquire takes the semaphores in order, and notes them in held. It gives up at the deadline.
func (t *ticket) acquire(held *[2]semaphore, wanted ...semaphore) bool {
	for i, s := range wanted {
		select {
		case s <- struct{}{}:
		default:
			if !t.await(s) {
				return false
			}
		}
		held[i] = s
	}
	return true
}

func (t *ticket) await(s semaphore) bool {
	timer := time.NewTimer(time.Until(t.deadline))
	defer timer.Stop()
	select {
	case s <- struct{}{}:
		return true
	case <-timer.C:
	case <-t.ended:
	}
	return false
}

func release(held *[2]semaphore) {
	for i, s := range held {
		if s != nil {
			<-s
			held[i] = nil
		}
	}
}

// outOfTime is asked between the steps of a search. At the end of a slice it waits for the search's next turn.
func (t *ticket) outOfTime() bool {
	if t.timedOut || time.Until(t.sliceEnds) > 0 {
		return t.timedOut
	}
	if time.Until(t.deadline) <= 0 || !t.becomeSlow() {
		t.timedOut = true
		return true
	}
	release(&t.turn)
	t.timedOut = !t.acquire(&t.turn, t.account.turns, t.admission.slow)
	t.sliceEnds = time.Now().Add(slice)
	return t.timedOut
}

// yield is outOfTime for a search that cannot end yet. It waits for its next turn past the deadline too.
func (t *ticket) yield() {
	if time.Until(t.sliceEnds) > 0 {
		return
	}
	t.timedOut = t.timedOut || time.Until(t.deadline) <= 0 || !t.becomeSlow()
	release(&t.turn)
	for i, s := range [...]semaphore{t.account.turns, t.admission.slow} {
		select {
		case s <- struct{}{}:
			t.turn[i] = s
		case <-t.ended:
			return
		}
	}
	t.sliceEnds = time.Now().Add(slice)
}

// becomeSlow reports whether the search has a place among the open slow ones.
func (t *ticket) becomeSlow() bool {
	if t.isSlow {
		return true
	}
	most := maxSlowPerKey
	if t.caller.Customer {
		most = maxSlowPerCustomer
	}
	a := t.admission
	a.mu.Lock()
	defer a.mu.Unlock()
	if a.slowOpen < maxSlow && t.account.slowOpen < most {
		t.isSlow = true
		a.slowOpen++
		t.account.slowOpen++
	}
	return t.isSlow
}

func (t *ticket) leave() {
	release(&t.turn)
	release(&t.room)
	a := t.admission
	a.mu.Lock()
	defer a.mu.Unlock()
	if t.isSlow {
		a.slowOpen--
		t.account.slowOpen--
	}
	t.account.open--
	if t.account.open == 0 {
		delete(a.accounts, t.caller.ID)
	}
}

// slowSearches returns how many slow searches are open.
func (a *admission) slowSearches() int {
	a.mu.Lock()
	defer a.mu.Unlock()
	return a.slowOpen
}
