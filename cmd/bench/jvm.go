//go:build linux

package main

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"time"
)

// A jvm runs one peer's jobs, one after another.
type jvm struct {
	*process
	engine   string
	settings []string
	commands io.Writer
	answers  *bufio.Scanner
}

func (b *bench) inPeers(path string) string { return filepath.Join(b.root, "cmd/bench/peers", path) }

// startJVM takes settings that override the usual tuning. A heap of 0 is the JVM's default.
func (b *bench) startJVM(ctx context.Context, engine string, heapMiB int, settings ...string) (*jvm, error) {
	libraries, err := os.ReadFile(b.inPeers("target/classpath"))
	if err != nil {
		return nil, err
	}
	dir, err := os.MkdirTemp(b.dir, engine)
	if err != nil {
		return nil, err
	}
	args := []string{"-XX:+ExitOnOutOfMemoryError", "-XX:+DisplayVMOutputToStderr", "-Djava.io.tmpdir=" + dir, "-Dorg.slf4j.simpleLogger.defaultLogLevel=warn"}
	if heapMiB > 0 {
		args = append(args, fmt.Sprintf("-Xms%dm", heapMiB), fmt.Sprintf("-Xmx%dm", heapMiB))
	}
	// A peer's own jars, if it has any, come first.
	classPath := strings.Join([]string{b.inPeers("target/classes"), b.inPeers("target/" + engine + "/*"), string(libraries)}, ":")
	cmd := exec.CommandContext(ctx, "java", slices.Concat(args, b.jvmFlags, []string{"-cp", classPath, "weir.peers.Main"})...)
	// Fewer arenas keep glibc from adding to the JVM's resident memory.
	cmd.Env = append(os.Environ(), "MALLOC_ARENA_MAX=2")
	folders := []string{"flink.execution.checkpointing.dir=file://" + dir, "flink.state.changelog.dstl.dfs.base-path=file://" + dir}
	j := &jvm{engine: engine, settings: slices.Concat(tuning, folders, settings, b.peerSettings)}
	if j.commands, err = cmd.StdinPipe(); err != nil {
		return nil, err
	}
	answers, err := cmd.StdoutPipe()
	if err != nil {
		return nil, err
	}
	j.answers = bufio.NewScanner(answers)
	j.process, err = startProcess(cmd, dir)
	return j, err
}

func (j *jvm) ask(command string, settings ...string) (string, error) {
	_, err := fmt.Fprintln(j.commands, strings.Join(slices.Concat([]string{command}, j.settings, settings), "\t"))
	if err != nil || !j.answers.Scan() {
		return "", j.failure()
	}
	return j.answers.Text(), nil
}

func (j *jvm) start(_ context.Context, job job) ([]*process, error) {
	_, err := j.ask(j.engine+"-kafka", "name="+job.name, "brokers="+job.cluster.address, "input="+job.input, "output="+job.output(), fmt.Sprint("backlog=", job.isBacklog))
	return []*process{j.process}, err
}

// headStart is nothing, as the peers write at once and only commit later.
func (j *jvm) headStart() time.Duration { return 0 }

func (j *jvm) stop() error {
	_, err := j.ask("stop")
	return err
}

func (j *jvm) close() { j.end(syscall.SIGKILL) }
