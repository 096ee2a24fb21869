package screen

import (
	"io"
	"os"
	"strings"
	"sync"
	"time"

	"github.com/tenon/tenon/internal/spec"
)

// Status is a line of progress at the foot of a terminal, which gives way to other output. It is safe for concurrent use.
// A nil Status shows nothing.
type Status struct {
	file  *os.File
	start time.Time

	mutex  sync.Mutex
	meter  Meter
	drawn  int // the width of the line
	ceased bool
}

// NewStatus returns a status, or nil if the stream is not a terminal that can draw a line again.
func NewStatus(stream io.Writer) *Status {
	file, ok := stream.(*os.File)
	if s := Of(stream); !ok || !s.Terminal || s.Dumb {
		return nil
	}
	return &Status{file: file, start: time.Now()}
}

// Show draws the progress, once the work has gone on for a while, and unless the job is in the background.
func (s *Status) Show(p spec.Progress) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	if line := s.meter.Line(Of(s.file), p, time.Since(s.start)); !s.ceased && !inBackground(s.file) {
		s.draw(line)
	}
}

// Cease erases the line for good.
func (s *Status) Cease() {
	if s == nil {
		return
	}
	s.mutex.Lock()
	defer s.mutex.Unlock()
	s.ceased = true
	s.draw("")
}

// draw leaves the cursor at the start of the line, so that a ^C lands within what is later erased.
func (s *Status) draw(line string) {
	if width := Width(line); width > 0 || s.drawn > 0 {
		_, _ = s.file.WriteString("\r" + line + strings.Repeat(" ", max(s.drawn-width, 0)) + "\r") // progress is not worth an error
		s.drawn = width
	}
}

// Above returns a writer of whole lines to the same terminal, below which the status goes on.
func (s *Status) Above(out io.Writer) io.Writer {
	if s == nil {
		return out
	}
	return writerFunc(func(lines []byte) (int, error) {
		s.mutex.Lock()
		defer s.mutex.Unlock()
		s.draw("")
		return out.Write(lines)
	})
}

// Until returns a writer whose first bytes end the status, since they or their reader may take the screen.
func (s *Status) Until(out io.Writer) io.Writer {
	return writerFunc(func(data []byte) (int, error) {
		s.Cease()
		return out.Write(data)
	})
}

type writerFunc func([]byte) (int, error)

func (f writerFunc) Write(data []byte) (int, error) { return f(data) }
