package submit

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"crypto/rand"
	_ "embed"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/tenon/tenon/internal/diag"
	"github.com/tenon/tenon/internal/diag/opt"
	"github.com/tenon/tenon/internal/spark"
	"github.com/tenon/tenon/internal/spec"
)

//go:embed driver.py
var driver []byte

// stopTime is how long Spark has to withdraw a job that was interrupted, before it is killed.
const stopTime = 20 * time.Second

// findSubmit returns the path of spark-submit.
func findSubmit() (string, error) {
	name := "spark-submit"
	if home := os.Getenv("SPARK_HOME"); home != "" {
		name = filepath.Join(home, "bin", name)
	}
	path, err := exec.LookPath(name)
	if err != nil {
		return "", diag.Errorf(diag.UsageError, "%v needs %s, which cannot be found", opt.Spark, name).
			Hintf("install the cluster's version of Spark, and put its bin folder on PATH or set SPARK_HOME")
	}
	return path, nil
}

// outcome is what the driver leaves in a file. One field is set.
type outcome struct {
	Results []spark.Result
	Failure *spark.Failure
	// Problem is Spark's.
	Problem string
}

// submit runs a job file's stages, and returns the result of one attempt of each task.
func (s *Submitter) submit(ctx context.Context, program string, c *cluster, job jobFile) ([]spark.Result, error) {
	folder, err := os.MkdirTemp("", "tenon-spark-")
	if err != nil {
		return nil, cannotSubmit(err)
	}
	defer os.RemoveAll(folder) //nolint:errcheck // nothing in it is wanted
	// The names are not those of any file that the user ships.
	binary := filepath.Join(folder, "tenon-"+strings.ToLower(rand.Text()[:8]))
	jobPath, driverPath, outcomePath := binary+".json", filepath.Join(folder, "driver.py"), filepath.Join(folder, "outcome.json")
	encoded, err := json.Marshal(job)
	if err = cmp.Or(err, os.WriteFile(jobPath, encoded, 0o600), os.WriteFile(driverPath, driver, 0o600), s.copyBinary(binary)); err != nil {
		return nil, cannotSubmit(err)
	}
	files := strings.TrimSuffix(binary+","+jobPath+","+c.properties["spark.files"], ",")
	command := exec.CommandContext(ctx, program, slices.Concat(c.arguments,
		[]string{"--master", c.master, "--deploy-mode", "client", "--files", files, driverPath, binary, jobPath, outcomePath})...)
	command.Cancel, command.WaitDelay = func() error { return command.Process.Signal(syscall.SIGTERM) }, stopTime
	log, err := os.CreateTemp("", "tenon-spark-*.log")
	if err != nil {
		return nil, cannotSubmit(err)
	}
	complaint, exit := s.follow(command, log)
	_ = log.Close() // it only helps to explain

	var ended outcome
	if text, err := os.ReadFile(outcomePath); err != nil || json.Unmarshal(text, &ended) != nil {
		ended = outcome{Problem: cmp.Or(complaint, fmt.Sprint("spark-submit ended before the job did: ", exit))}
	}
	if ctx.Err() == nil && ended.Results == nil && ended.Failure == nil {
		return nil, diag.Errorf(diag.IOError, "Spark failed: %s", ended.Problem).Hintf("its log is in %s", log.Name())
	}
	_ = os.Remove(log.Name())
	if ctx.Err() == nil && ended.Failure != nil {
		return nil, ended.Failure.Err()
	}
	return ended.Results, ctx.Err()
}

func cannotSubmit(cause error) error {
	return &diag.Error{Kind: diag.IOError, Problem: diag.Textf("cannot prepare the files for spark-submit: %s", cause), Cause: cause}
}

func (s *Submitter) copyBinary(to string) (err error) {
	from := s.Spark.Binary
	if from == "" {
		if from, err = os.Executable(); err != nil {
			return err
		}
	}
	content, err := os.ReadFile(from)
	if err != nil {
		return err
	}
	if s.Spark.Binary != "" && !bytes.HasPrefix(content, []byte("\x7fELF")) && !bytes.HasPrefix(content, []byte("\xcf\xfa\xed\xfe")) && !bytes.HasPrefix(content, []byte("#!")) {
		return diag.Errorf(diag.UsageError, "%v names no program for Linux or macOS", opt.SparkBinary).In(from)
	}
	return os.WriteFile(to, content, 0o700)
}

// complaints are how spark-submit, its scripts and Java begin to say why they give up.
var complaints = regexp.MustCompile(`^(?:Exception in thread "main" [\w.]+: |Error: |\w+Error: )(.*)|^(JAVA_HOME is not set)`)

// follow runs spark-submit with its output going to log, and returns the first complaint in that.
func (s *Submitter) follow(command *exec.Cmd, log io.Writer) (complaint string, _ error) {
	reader, writer := io.Pipe()
	command.Stdout, command.Stderr = writer, writer
	exit := make(chan error, 1)
	go func() {
		exit <- command.Run()
		_ = writer.Close() // which cannot fail
	}()
	var warned bool
	for lines := bufio.NewReader(reader); ; {
		line, err := lines.ReadString('\n')
		var progress spec.Progress
		if text, ok := strings.CutPrefix(line, "tenon-progress:"); !ok {
			_, _ = io.WriteString(log, line)
		} else if json.Unmarshal([]byte(text), &progress) == nil && s.Settings.Progress != nil {
			s.Settings.Progress(progress)
		}
		if found := complaints.FindStringSubmatch(line); found != nil {
			complaint = cmp.Or(complaint, found[1], found[2])
		}
		if !warned && strings.Contains(line, "Initial job has not accepted any resources") {
			warned = true
			s.Tell("still waiting for executors; check that the cluster has workers with the memory and cores that are asked for")
		}
		if errors.Is(err, io.EOF) {
			return complaint, <-exit
		}
	}
}
