package submit

import (
	"cmp"
	"context"
	"net"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/tenon/tenon/internal/diag"
	"github.com/tenon/tenon/internal/diag/opt"
	"github.com/tenon/tenon/internal/memory"
	"github.com/tenon/tenon/internal/spec"
)

const (
	// usualTaskMemory is asked for where nobody has said how much a task may have.
	usualTaskMemory = 1 << 30
	// besideTask is what a task's Python worker, the frames in passage and Go's garbage take of an executor's overhead.
	besideTask = 128 << 20
	// leastTaskMemory is enough for every algorithm, if it spills.
	leastTaskMemory = 64 << 20
	// usualSlots is supposed of a cluster whose size nothing tells. Large inputs get more tasks regardless.
	usualSlots = 8
	// dialTime is ample for a master that is there. Spark itself would try for a minute.
	dialTime = 5 * time.Second
)

// aliases are the options of spark-submit that set a property which matters here.
var aliases = map[string]string{
	"executor-cores": "spark.executor.cores", "num-executors": "spark.executor.instances", "total-executor-cores": "spark.cores.max",
	"deploy-mode": "spark.submit.deployMode", "files": "spark.files", "name": "spark.app.name",
}

// Tenon's own properties.
const taskBytes, broadcastBytes = "spark.tenon.taskBytes", "spark.tenon.broadcastBytes"

var (
	// switches are the options of spark-submit that take no value.
	switches = []string{"verbose", "supervise", "load-spark-defaults"}
	// counts are the properties that are read here as numbers.
	counts = []string{"spark.executor.cores", "spark.executor.instances", "spark.cores.max", "spark.task.cpus", "spark.dynamicAllocation.maxExecutors"}
)

// cluster is what is known of one before Spark has started.
type cluster struct {
	spec.Cluster
	master     string
	threads    int
	properties map[string]string
	arguments  []string // for spark-submit
}

// newCluster reads the options, and settles what each task may use.
func newCluster(options spec.Spark, settings spec.Settings) (*cluster, error) {
	c := &cluster{master: options.Master, properties: map[string]string{}}
	defaults, given := defaultsPath(), map[string]string{}
	for _, option := range options.Options {
		name, value, hasValue := strings.Cut(strings.TrimPrefix(strings.TrimLeft(option, "-"), "conf="), "=")
		property := cmp.Or(aliases[name], name)
		earlier, again := given[property]
		switch given[property] = value; {
		case again && earlier != value:
			return nil, diag.Errorf(diag.UsageError, "%v gives %s two values", opt.SparkOption, property)
		case name == "" || strings.Contains(name, " ") || !hasValue && !slices.Contains(switches, name):
			return nil, diag.Errorf(diag.UsageError, "%v takes NAME=VALUE, and not %q", opt.SparkOption, option).
				Hintf("give each its own, %v", opt.SparkOption.AsIn("executor-memory=8g"))
		case name == "master" || name == "spark.master":
			return nil, diag.Errorf(diag.UsageError, "the master is given by %v, and not by %v", opt.Spark, opt.SparkOption)
		case strings.HasPrefix(property, "spark.tenon.") && property != taskBytes && property != broadcastBytes:
			return nil, diag.Errorf(diag.UsageError, "Tenon has no setting %s", property).Hintf("it has %s and %s", taskBytes, broadcastBytes)
		case slices.Contains(counts, property) && (value == "" || strings.Trim(value, "0123456789") != ""):
			return nil, diag.Errorf(diag.UsageError, "%s takes a whole number, and not %q", name, value)
		case strings.Contains(property, "."):
			c.set(property, value)
		case hasValue:
			if c.arguments = append(c.arguments, "--"+name, value); name == "properties-file" {
				defaults = value
			}
		default:
			c.arguments = append(c.arguments, "--"+name)
		}
	}
	if c.properties["spark.submit.deployMode"] == "cluster" {
		return nil, diag.Errorf(diag.UsageError, "the driver must run beside tenon, which publishes its results").Hintf("leave out deploy-mode")
	}
	if settings.Threads > 0 {
		c.set("spark.task.cpus", strconv.Itoa(settings.Threads))
	}
	c.readDefaults(defaults)
	if c.properties["spark.app.name"] == "" {
		c.set("spark.app.name", "tenon")
	}
	c.threads = cmp.Or(c.number("spark.task.cpus"), 1)
	c.Slots = max(c.cores()/c.threads, 1)
	return c, cmp.Or(c.shareMemory(settings.MemoryLimit), c.readSize(taskBytes, &c.TaskBytes), c.readSize(broadcastBytes, &c.BroadcastBytes))
}

// readSize reads a property of Tenon's own, if it is set.
func (c *cluster) readSize(property string, size *int64) (err error) {
	if text := c.properties[property]; text != "" {
		if *size, err = memory.ParseSize(text); err != nil {
			return diag.Errorf(diag.UsageError, "%s: %v", property, err)
		}
	}
	return nil
}

func (c *cluster) set(property, value string) {
	c.properties[property], c.arguments = value, append(c.arguments, "--conf", property+"="+value)
}

func (c *cluster) number(property string) int {
	n, _ := strconv.Atoi(c.properties[property]) // Spark refuses what is not one
	return max(n, 0)
}

// defaultsPath returns where spark-submit looks for properties.
func defaultsPath() string {
	folder := os.Getenv("SPARK_CONF_DIR")
	if folder == "" {
		program, err := findSubmit()
		if err == nil {
			program, err = filepath.EvalSymlinks(program)
		}
		if err != nil { // which --explain can do without
			return ""
		}
		folder = filepath.Join(program, "..", "..", "conf")
	}
	return filepath.Join(folder, "spark-defaults.conf")
}

var propertyLine = regexp.MustCompile(`(?m)^[ \t]*(spark\.[^\s=:]+)[ \t=:]+(.*?)\s*$`)

// readDefaults adds the properties that Spark will find in a file, if there is one.
func (c *cluster) readDefaults(path string) {
	text, _ := os.ReadFile(path)
	for _, line := range propertyLine.FindAllStringSubmatch(string(text), -1) {
		c.properties[line[1]] = cmp.Or(c.properties[line[1]], line[2])
	}
}

var localMaster = regexp.MustCompile(`^local(?:\[(\d+)(?:\s*,\s*\d+)?\]|-cluster\[\s*(\d+)\s*,\s*(\d+)\s*,.*)?$`)

func (c *cluster) cores() int {
	if found := localMaster.FindStringSubmatch(c.master); found != nil {
		cores := 1
		for _, factor := range found[1:] {
			n, _ := strconv.Atoi(factor)
			cores *= max(n, 1)
		}
		return cores
	}
	executors := cmp.Or(c.number("spark.executor.instances"), c.number("spark.dynamicAllocation.maxExecutors"))
	return cmp.Or(c.number("spark.cores.max"), executors*cmp.Or(c.number("spark.executor.cores"), 1), usualSlots*c.threads)
}

var sparkSize = regexp.MustCompile(`^(\d{1,12})([kmgt]?)b?$`)

// shareMemory makes an executor's tasks fit its overhead, which is the memory that it may use outside Java: by dividing an
// overhead that has been set, and otherwise by asking for one.
func (c *cluster) shareMemory(limit int64) error {
	const property = "spark.executor.memoryOverhead"
	tasks := int64(max(c.number("spark.executor.cores")/c.threads, 1))
	given := c.properties[property]
	if given == "" {
		c.TaskMemory = cmp.Or(limit, usualTaskMemory)
		c.set(property, strconv.FormatInt((tasks*(c.TaskMemory+besideTask)+1<<20-1)>>20, 10)+"m")
		return nil
	}
	found := sparkSize.FindStringSubmatch(strings.ToLower(given))
	if found == nil {
		return diag.Errorf(diag.UsageError, "%s is %q, which is not a size such as 4g", property, given)
	}
	overhead, _ := strconv.ParseInt(found[1], 10, 64)
	share := overhead<<(10*(1+strings.Index("kmgt", cmp.Or(found[2], "m"))))/tasks - besideTask
	if needed := cmp.Or(limit, leastTaskMemory); share < needed {
		return diag.Errorf(diag.UsageError, "%s is %s, and an executor's %s will need %s", property, given, diag.Count(tasks, "task"),
			memory.FormatSize(tasks*(needed+besideTask))).Hintf("raise it with %v, or lower %v or executor-cores", opt.SparkOption, opt.MemoryLimit)
	}
	c.TaskMemory = cmp.Or(limit, share)
	return nil
}

// reach fails unless one of a standalone cluster's masters takes a connection. Spark knows how to reach other kinds.
func (c *cluster) reach(ctx context.Context) (err error) {
	addresses, standalone := strings.CutPrefix(c.master, "spark://")
	if !standalone {
		return nil
	}
	for address := range strings.SplitSeq(addresses, ",") {
		var connection net.Conn
		if connection, err = (&net.Dialer{Timeout: dialTime}).DialContext(ctx, "tcp", address); err == nil {
			return connection.Close()
		}
	}
	return diag.Errorf(diag.IOError, "cannot reach the Spark master %s: %v", c.master, err).
		Hintf("check that it is running, and give the address that its web page shows, as spark://HOST:PORT")
}
