// Command dist builds the archives of a release, and their checksums. The same source, version and Go give the same bytes.
package main

import (
	"crypto/sha256"
	"flag"
	"fmt"
	"io/fs"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
)

const module = "github.com/tenon/tenon"

// release is what to build, and where.
type release struct{ root, out, version string }

func main() {
	var r release
	flag.StringVar(&r.root, "root", "..", "Tenon's `FOLDER`")
	flag.StringVar(&r.out, "out", "../dist", "write the archives and SHA256SUMS into `FOLDER`")
	flag.StringVar(&r.version, "version", "", "the `VERSION` that names the archives, and that tenon --version reports")
	flag.Parse()
	log.SetFlags(0)
	if !regexp.MustCompile(`^[\w.+-]+$`).MatchString(r.version) || flag.NArg() == 0 {
		log.Fatal("dist needs a version such as v1.0.0, and targets such as linux/amd64")
	}
	if err := r.build(flag.Args()); err != nil {
		log.Fatal(err)
	}
}

func (r release) build(targets []string) error {
	scratch, err := os.MkdirTemp("", "tenon-dist")
	if err != nil {
		return err
	}
	defer func() { _ = os.RemoveAll(scratch) }()
	shared, err := r.manual(scratch)
	if err != nil {
		return err
	}
	if err := os.MkdirAll(r.out, 0o777); err != nil {
		return err
	}
	var sums []byte
	for _, target := range targets {
		name, content, err := r.archive(target, scratch, shared)
		if err == nil {
			err = os.WriteFile(filepath.Join(r.out, name), content, 0o666)
		}
		if err != nil {
			return fmt.Errorf("%s: %w", target, err)
		}
		fmt.Println(filepath.Join(r.out, name))
		sums = fmt.Appendf(sums, "%x  %s\n", sha256.Sum256(content), name)
	}
	return os.WriteFile(filepath.Join(r.out, "SHA256SUMS"), sums, 0o666)
}

// run runs a program in Tenon's folder, with none of the settings that would make one machine's build differ from another's.
func (r release) run(env []string, program string, args ...string) (string, error) {
	command := exec.Command(program, args...)
	command.Dir, command.Stderr = r.root, os.Stderr
	command.Env = append(append(os.Environ(), "CGO_ENABLED=0", "GOFLAGS=-trimpath -buildvcs=false", "GOAMD64=v1", "GOARM64=v8.0", "GOWORK=off"), env...)
	out, err := command.Output()
	return string(out), err
}

// manual returns the files that go in every archive. It takes only what Git tracks, since running an example leaves files.
func (r release) manual(scratch string) (files []file, err error) {
	tracked, err := r.run(nil, "git", "ls-files", "-z", "LICENSE", "README.md", "CHANGELOG.md", "CONTRIBUTING.md", "docs", "examples", "api", "example*_test.go", ":!docs/generate")
	if err != nil {
		return nil, err
	}
	if _, err := r.run(nil, "go", "run", "./docs/generate", "-man", filepath.Join(scratch, "man", "man1")); err != nil {
		return nil, err
	}
	pages, err := fs.Glob(os.DirFS(scratch), "man/man1/*")
	if err != nil {
		return nil, err
	}
	add := func(folder string, names []string) {
		for i := 0; i < len(names) && err == nil; i++ {
			f := file{name: names[i], mode: 0o644}
			f.content, err = os.ReadFile(filepath.Join(folder, f.name))
			files = append(files, f)
		}
	}
	add(r.root, strings.Split(strings.TrimSuffix(tracked, "\x00"), "\x00"))
	add(scratch, pages)
	return files, err
}

func (r release) archive(target, scratch string, shared []file) (name string, content []byte, err error) {
	system, processor, _ := strings.Cut(target, "/")
	binary, extension, pack := file{name: "tenon", mode: 0o755}, ".tar.gz", tarGzip
	if system == "windows" {
		binary.name, extension, pack = "tenon.exe", ".zip", zipped
	}
	env, built := []string{"GOOS=" + system, "GOARCH=" + processor}, filepath.Join(scratch, binary.name)
	if _, err := r.run(env, "go", "build", "-ldflags=-s -w -X "+module+"/internal/cli.release="+r.version, "-o", built, "./cmd/tenon"); err != nil {
		return "", nil, err
	}
	if binary.content, err = os.ReadFile(built); err != nil {
		return "", nil, err
	}
	notices, err := r.notices(env)
	if err != nil {
		return "", nil, err
	}
	folder := fmt.Sprintf("tenon-%s-%s-%s", r.version, system, processor)
	content, err = pack(folder, append([]file{binary, notices}, shared...))
	return folder + extension, content, err
}
