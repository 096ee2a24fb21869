package main

import (
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"syscall"
	"testing"
	"time"

	"golang.org/x/sys/unix"
)

// patience is how long a test waits for what should take a second or so.
const patience = time.Minute

// session is a shell command with a terminal of its own, 60 columns wide, in a folder that has in.csv, k.csv and an empty work/.
type session struct {
	*testing.T
	shell  *exec.Cmd
	master *os.File
	shown  []byte
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func openTerminal(t *testing.T) (master, slave *os.File) {
	fd, err := unix.Open("/dev/ptmx", unix.O_RDWR|unix.O_NOCTTY|unix.O_CLOEXEC|unix.O_NONBLOCK, 0)
	check(t, err)
	check(t, unix.IoctlSetPointerInt(fd, unix.TIOCSPTLCK, 0))
	check(t, unix.IoctlSetWinsize(fd, unix.TIOCSWINSZ, &unix.Winsize{Row: 24, Col: 60}))
	number, err := unix.IoctlGetUint32(fd, unix.TIOCGPTN)
	check(t, err)
	slave, err = os.OpenFile(fmt.Sprint("/dev/pts/", number), os.O_RDWR|unix.O_NOCTTY, 0)
	check(t, err)
	return os.NewFile(uintptr(fd), "terminal"), slave
}

func start(t *testing.T, line string) *session {
	t.Parallel()
	master, slave := openTerminal(t)
	shell := exec.Command("sh", "-c", "trap : INT; "+line+"; echo status $?")
	shell.Dir, shell.Env = t.TempDir(), append(os.Environ(), "TERM=xterm", "NO_COLOR=1")
	shell.Stdin, shell.Stdout, shell.Stderr = slave, slave, slave
	shell.SysProcAttr = &syscall.SysProcAttr{Setsid: true, Setctty: true}
	check(t, os.WriteFile(filepath.Join(shell.Dir, "in.csv"), []byte("id,name\n1,\x1b[2J\n20,\n"), 0o666))
	check(t, os.WriteFile(filepath.Join(shell.Dir, "k.csv"), []byte("k\u009b\n1\n"), 0o666))
	check(t, os.Mkdir(filepath.Join(shell.Dir, "work"), 0o777))
	check(t, shell.Start())
	check(t, slave.Close())
	check(t, master.SetReadDeadline(time.Now().Add(patience)))
	t.Cleanup(func() {
		_, _ = master.Close(), syscall.Kill(-shell.Process.Pid, syscall.SIGKILL) // in case the test failed first
		_ = shell.Wait()
	})
	return &session{T: t, shell: shell, master: master}
}

// await reads until what has been shown has the pattern, and returns that.
func (s *session) await(pattern string) string {
	s.Helper()
	buffer, wanted := make([]byte, 4096), regexp.MustCompile(pattern)
	for {
		if text := strings.ReplaceAll(string(s.shown), "\r\n", "\n"); wanted.MatchString(text) {
			return text
		}
		n, err := s.master.Read(buffer)
		if s.shown = append(s.shown, buffer[:n]...); err != nil {
			s.Fatalf("no %q in %q: %v", pattern, s.shown, err)
		}
	}
}

func (s *session) press(keys string) {
	_, err := io.WriteString(s.master, keys)
	check(s.T, err)
}

func (s *session) work() []os.DirEntry {
	entries, err := os.ReadDir(filepath.Join(s.shell.Dir, "work"))
	check(s.T, err)
	return entries
}

func TestWhatATerminalShows(t *testing.T) {
	for line, want := range map[string]string{
		"tenon head in.csv":                      "id  name\n──  ───────\n 1  \\x1b[2J\n20  null\n2 rows, 2 columns\nstatus 0\n",
		"NO_COLOR= tenon head in.csv":            "\x1b[1mid\x1b[0m  ",
		"NO_COLOR= TERM=dumb tenon head in.csv":  "id  name\n--  -------\n",
		"tenon transpose in.csv --header id":     "name  \\x1b[2J  null\n1 row, 3 columns\n",
		"seq 0 5000 | tenon convert - -q":        "\n18\n5,000 rows, 1 column; not shown: 4,982 rows\n",
		"seq 0 5000 | tenon head - --rows 200":   "\n200\n200 rows, 1 column\n",
		"tenon count in.csv":                     "2\nstatus 0\n",
		"tenon select in.csv --drop name | cat":  "id\n1\n20\nstatus 0\n",
		"tenon head in.csv -n 0 --to csv":        "id,name\nstatus 0\n",
		"tenon head in.csv -n 0 --out-null NA":   "id,name\nstatus 0\n",
		"tenon head in.csv --to parquet":         "garble the terminal (pass -o FILE, or send it to a pipe)\nstatus 2\n",
		"tenon head in.csv --compression gzip":   "garble the terminal",
		`tenon head "$(printf 'a\033c')"`:        `tenon: a\x1bc: cannot read`,
		"tenon check k.csv k.csv":                `--on $'k\302\233'`,
		"tenon check k.csv k.csv --json":         `"k\u009b"`,
		"tenon join --help":                      "Join tables on equal keys, on a condition, or on the closest\ntime or name.\n",
		"tenon sort in.csv --by id --explain -q": "sort: about",
	} {
		t.Run(line, func(t *testing.T) {
			if got := start(t, line).await(`status \d+\n`); !strings.Contains(got, want) {
				t.Errorf("got %q, want %q in it", got, want)
			}
		})
	}
}

func TestProgressGivesWay(t *testing.T) {
	s := start(t, "(seq 0 99999; read key </dev/tty) | tenon sort - --by 0 then head -n 1")
	s.await(`\rreading standard input .*so far *\r`)
	s.press("\x04")
	s.await(`\r +\r0\n─\n1\n1 row, 1 column\nstatus 0\n$`)
}

func TestCheckShowsProgress(t *testing.T) {
	s := start(t, "(seq 0 99999; read key </dev/tty) | tenon check - in.csv --left-on 0 --right-on id")
	s.await(`\rreading standard input .*so far *\r`)
	s.press("\x04")
	s.await(`\r +\rstandard input \(left\)`)
}

func TestNoProgress(t *testing.T) {
	const slow = "(echo a; sleep 1.5) | "
	s := start(t, slow+"tenon count - -q & "+slow+"TERM=dumb tenon count - & "+slow+"tenon count - 2>&1 | cat; wait")
	if got := s.await(`status \d+\n`); got != "0\n0\n0\nstatus 0\n" {
		t.Errorf("got %q", got)
	}
}

func TestControlC(t *testing.T) {
	const toWork = " --tmp-dir work -o work/out.csv"
	for name, c := range map[string]struct{ line, phase string }{
		"scan":    {"yes 1,2 | tenon filter - --where '\"1\" = 2' --threads 1" + toWork, ""},
		"spill":   {"stty cols 100; (seq 0 999999; sleep 60) | tenon sort - --by 0 --memory-limit 16MB --threads 1" + toWork, "spilled"},
		"cross":   {"seq 0 200000 >n.csv; tenon cross n.csv n.csv --where '\"0\" * \"0_1\" < 0' --threads 1" + toWork, ""},
		"waiting": {"(echo a; sleep 60) | tenon convert -" + toWork, "opening standard input"},
		"stuck":   {"mkfifo unread; tenon convert in.csv --report unread" + toWork, ""},
	} {
		t.Run(name, func(t *testing.T) {
			s := start(t, c.line)
			s.await(c.phase)
			for deadline := time.Now().Add(patience); c.phase == "" && len(s.work()) == 0; time.Sleep(10 * time.Millisecond) {
				if time.Now().After(deadline) {
					t.Fatal("no temporary file appeared")
				}
			}
			s.press("\x03")
			if s.await("tenon: interrupted\nstatus 130\n"); len(s.work()) > 0 {
				t.Errorf("left behind: %v", s.work())
			}
		})
	}
}

func TestNohupOutlastsTheTerminal(t *testing.T) {
	s := start(t, "mkfifo in; nohup tenon convert in -o work/out.csv >/dev/null 2>&1 & { seq 3; kill -HUP $!; } >in; wait $!")
	if s.await("status 0\n"); len(s.work()) != 1 {
		t.Errorf("got %v", s.work())
	}
}

func TestHeadEndsTheRunQuietly(t *testing.T) {
	s := start(t, "seq 0 200000 >n.csv; (tenon cross n.csv n.csv -q; echo ended $? >&2) | head -n 1")
	if got := regexp.MustCompile(`\r.*\r`).ReplaceAllString(s.await(`status \d+\n`), ""); got != "0,0_1\nended 0\nstatus 0\n" {
		t.Errorf("got %q", got)
	}
}
