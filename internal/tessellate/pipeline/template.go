package pipeline

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"math/rand/v2"
	"net"
	"os"
	"os/user"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/tenon/tenon/internal/diag"
)

const templateStart = "@{"

// templates expands the @{…} of one run. Each text is expanded once, however many others refer to it.
type templates struct {
	root   *node
	folder string
	paths  map[*node]bool // those that then start from the folder
	done   map[*node]bool // false while it is under way
	values map[string]func() (string, error)
}

func newTemplates(root *node, folder string) *templates {
	now := time.Now().UTC()
	fixed := func(value any) func() (string, error) {
		return func() (string, error) { return fmt.Sprint(value), nil }
	}
	return &templates{root: root, folder: folder, paths: map[*node]bool{}, done: map[*node]bool{}, values: map[string]func() (string, error){
		"pid": fixed(os.Getpid()), "hostName": os.Hostname, "hostAddress": hostAddress,
		"rnd32": fixed(rand.Int32()), "rnd32Next": fresh(rand.Int32),
		"rnd64": fixed(rand.Int64()), "rnd64Next": fresh(rand.Int64),
		"currentTimeMillis": fixed(now.UnixMilli()), "currentTimeISO8601": fixed(now.Format("2006-01-02T15:04:05.000Z")),
		"currentTimeYear": fixed(now.Year()), "currentTimeMonth": fixed(now.Format("01")), "currentTimeDay": fixed(now.Format("02")),
		"currentTimeHour": fixed(now.Format("15")), "currentTimeMinute": fixed(now.Format("04")), "currentTimeSecond": fixed(now.Format("05")),
	}}
}

func fresh[T any](draw func() T) func() (string, error) {
	return func() (string, error) { return fmt.Sprint(draw()), nil }
}

// hostAddress asks the machine's interfaces, and no name server.
func hostAddress() (string, error) {
	addresses, err := net.InterfaceAddrs()
	for _, address := range addresses {
		if network, ok := address.(*net.IPNet); ok && !network.IP.IsLoopback() && network.IP.To4() != nil {
			return network.IP.String(), nil
		}
	}
	return "127.0.0.1", err
}

// properties are those of Java's that mean something without it.
func properties() map[string]string {
	known := map[string]string{
		"os.name": cmp.Or(map[string]string{"linux": "Linux", "darwin": "Mac OS X", "windows": "Windows"}[runtime.GOOS], runtime.GOOS),
		"os.arch": runtime.GOARCH, "java.io.tmpdir": os.TempDir(), "file.separator": string(os.PathSeparator), "path.separator": string(os.PathListSeparator),
	}
	if current, err := user.Current(); err == nil {
		known["user.name"], known["user.home"] = current.Username, current.HomeDir
	}
	if folder, err := os.Getwd(); err == nil {
		known["user.dir"] = folder
	}
	return known
}

func (t *templates) expand(n *node) error {
	if done, begun := t.done[n]; done || n.kind != text {
		return nil
	} else if begun {
		return n.errorf("the template in %s refers to itself", diag.Quote(n.text))
	}
	t.done[n] = false
	var expanded strings.Builder
	for rest := n.text; rest != ""; {
		plain, template, found := strings.Cut(rest, templateStart)
		if expanded.WriteString(plain); !found {
			break
		}
		s := &scanner{text: template}
		value, err := t.evaluate(s)
		if err == nil && !s.take("}") {
			err = errors.New("a template is one value between @{ and }, and no code")
		}
		if _, isPlaced := errors.AsType[*diag.Error](err); isPlaced {
			return err
		} else if err != nil {
			return n.errorf("in %s: %v", diag.Quote(n.text), err)
		}
		expanded.WriteString(value)
		rest = s.rest()
	}
	if n.text, t.done[n] = expanded.String(), true; t.paths[n] {
		n.text = from(t.folder, n.text)
	}
	return nil
}

func (t *templates) evaluate(s *scanner) (string, error) {
	if literal, isQuoted, err := s.quoted(); isQuoted {
		return literal, err
	}
	name := s.run(func(c rune) bool { return isLetterOrDigit(c) || strings.ContainsRune("._-", c) })
	owner, key, _ := strings.Cut(name, ".")
	if _, err := strconv.ParseFloat(name, 64); err == nil || name == "true" || name == "false" {
		return name, nil
	}
	switch owner {
	case "env", "sys", "envOr", "sysOr":
		return lookUp(s, owner, key)
	case "source", "sink":
		return t.refer(name)
	}
	value, known := t.values[name]
	if !known {
		names := append(slices.Sorted(maps.Keys(t.values)), "env", "envOr", "sys", "sysOr", "source", "sink")
		return "", fmt.Errorf("%q is not a value that a template can give (%s)", name, diag.Closest(name, names))
	}
	s.take("()")
	return value()
}

// lookUp reads the rest of env['X'], env.X or envOr('X', 'usual'), and the same of sys.
func lookUp(s *scanner, function, name string) (string, error) {
	hasUsual, usual, ok := strings.HasSuffix(function, "Or"), "", name != ""
	argument := func(before string, into *string) bool {
		if !s.take(before) {
			return false
		}
		value, isQuoted, err := s.quoted()
		*into = value
		return isQuoted && err == nil
	}
	if hasUsual {
		ok = argument("(", &name) && argument(",", &usual) && s.take(")")
	} else if !ok {
		ok = argument("[", &name) && s.take("]")
	}
	if !ok {
		return "", fmt.Errorf("write %s['NAME'] or %[1]sOr('NAME', 'default')", function[:3])
	}
	value, isSet := os.LookupEnv(name)
	if function[:3] == "sys" {
		value, isSet = properties()[name]
	}
	switch {
	case isSet:
		return value, nil
	case hasUsual:
		return usual, nil
	}
	return "", fmt.Errorf("%s is not set (to give a default, write %sOr('%[1]s', 'default'))", name, function)
}

// refer returns a value of the source or the sink.
func (t *templates) refer(name string) (string, error) {
	n := t.root
	for key := range strings.SplitSeq(name, ".") {
		member := n.get(key)
		if member == nil && name == "sink.manifestLot" {
			return t.refer("source.manifestLot")
		} else if member == nil {
			return "", errors.New(strings.TrimSuffix(name+" is not set ("+diag.Closest(key, n.keys())+")", " ()"))
		}
		n = member
	}
	if n.kind == object {
		return "", fmt.Errorf("%s is an object, and not a value", name)
	}
	if err := n.walk(t.expand); err != nil || n.kind != list {
		return n.text, err
	}
	return "[" + strings.Join(texts(n), ", ") + "]", nil
}
