package submit

import (
	"fmt"
	"net"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/tenon/tenon/internal/spec"
)

func TestOptionsSettleWhatATaskMayUse(t *testing.T) {
	const overhead = "spark.executor.memoryOverhead"
	for _, c := range []struct {
		master, options, defaults string
		settings                  spec.Settings
		want                      string // slots, threads, megabytes and arguments; or the start of an error
	}{
		{master: "local", want: "1 1 1024 --conf " + overhead + "=1152m"},
		{master: "local[6,4]", settings: spec.Settings{Threads: 2, MemoryLimit: 100 << 20}, want: "3 2 100 --conf spark.task.cpus=2 --conf " + overhead + "=228m"},
		{master: "local-cluster[2,3,1024]", options: "verbose --queue=night", want: "6 1 1024 --verbose --queue night --conf " + overhead + "=1152m"},
		{master: "yarn", options: "num-executors=10 executor-cores=4", want: "40 1 1024 --conf spark.executor.instances=10 --conf spark.executor.cores=4 --conf " + overhead + "=4608m"},
		{master: "yarn", options: "conf=spark.cores.max=20", defaults: "# spark.task.cpus 4\nspark.executor.cores=2\nspark.cores.max 9\n " + overhead + "\t4g \n", want: "20 1 1920 --conf spark.cores.max=20"},
		{master: "yarn", options: overhead + "=640", want: "8 1 512 --conf " + overhead + "=640"},
		{master: "yarn", options: overhead + "=1g", settings: spec.Settings{MemoryLimit: 1 << 30}, want: overhead + " is 1g, and an executor's 1 task will need"},
		{master: "yarn", options: overhead + "=lots", want: overhead + ` is "lots", which is not a size`},
		{master: "yarn", options: "spark.tenon.taskBytes=lots", want: "spark.tenon.taskBytes: "},
		{master: "yarn", options: "spark.speculation", want: "--spark-option takes NAME=VALUE"},
		{master: "yarn", options: "executor-memory", want: "--spark-option takes NAME=VALUE"},
		{master: "yarn", options: "spark.tenon.taskbytes=1MB", want: "Tenon has no setting"},
		{master: "yarn", options: "total-executor-cores=x", want: "total-executor-cores takes a whole number"},
		{master: "yarn", options: "deploy-mode=cluster", want: "the driver must run beside tenon"},
		{master: "yarn", options: "executor-cores=2 conf=spark.executor.cores=4", want: "--spark-option gives spark.executor.cores two values"},
		{master: "yarn", options: "master=local", want: "the master is given by --spark"},
	} {
		folder := t.TempDir()
		t.Setenv("SPARK_CONF_DIR", folder)
		if err := os.WriteFile(filepath.Join(folder, "spark-defaults.conf"), []byte(c.defaults+"spark.app.name x\n"), 0o600); err != nil {
			t.Fatal(err)
		}
		got, err := newCluster(spec.Spark{Master: c.master, Options: strings.Fields(c.options)}, c.settings)
		if err != nil && !strings.HasPrefix(err.Error(), c.want) {
			t.Errorf("%+v: %v", c, err)
		} else if err == nil {
			if text := fmt.Sprint(got.Slots, got.threads, got.TaskMemory>>20, " ", strings.Join(got.arguments, " ")); text != c.want {
				t.Errorf("%+v: got %s", c, text)
			}
		}
	}
}

func TestOneMasterMustAnswer(t *testing.T) {
	var listeners [2]net.Listener
	for i := range listeners {
		var err error
		if listeners[i], err = net.Listen("tcp", "127.0.0.1:0"); err != nil {
			t.Fatal(err)
		}
	}
	c := cluster{master: fmt.Sprintf("spark://%s,%s", listeners[0].Addr(), listeners[1].Addr())}
	_ = listeners[0].Close()
	if err := c.reach(t.Context()); err != nil {
		t.Error(err)
	}
	_ = listeners[1].Close()
	if err := c.reach(t.Context()); err == nil || !strings.HasPrefix(err.Error(), "cannot reach the Spark master "+c.master) {
		t.Errorf("got %v", err)
	}
}
