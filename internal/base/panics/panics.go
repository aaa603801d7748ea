// Package panics turns a panic into an error. net/http recovers only on a handler's own goroutine, so a goroutine that
// works for one request or reader must do it for itself, or a bug that one client meets would end the server.
package panics

import (
	"fmt"
	"runtime/debug"
)

// Catch returns the error of work or, if work panics, an error with the panic's value and stack.
func Catch(work func() error) (err error) {
	defer func() {
		if value := recover(); value != nil {
			err = fmt.Errorf("panic: %v\n%s", value, debug.Stack())
		}
	}()
	return work()
}
