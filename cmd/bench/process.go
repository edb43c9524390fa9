//go:build linux

package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"time"

	"github.com/prometheus/procfs"
)

// usage is that of some processes since their start.
type usage struct {
	cpu       time.Duration
	peakBytes uint64
}

func (u usage) peakMiB() float64 { return float64(u.peakBytes) / (1 << 20) }

// A process is a child that cannot outlive this one.
type process struct {
	cmd    *exec.Cmd
	log    string
	exited chan struct{}
}

// startProcess sends the command's standard error to a file in dir.
func startProcess(cmd *exec.Cmd, dir string) (*process, error) {
	log, err := os.CreateTemp(dir, "log-")
	if err != nil {
		return nil, err
	}
	defer log.Close()
	cmd.Stderr, cmd.SysProcAttr = log, &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL}
	if err := cmd.Start(); err != nil {
		return nil, err
	}
	p := &process{cmd: cmd, log: log.Name(), exited: make(chan struct{})}
	go func() {
		_ = cmd.Wait() // failure reports how it ended.
		close(p.exited)
	}()
	return p, nil
}

func (p *process) end(signal syscall.Signal) {
	_ = p.cmd.Process.Signal(signal) // It may have ended already.
	<-p.exited
}

var errExited = errors.New("ended early")

// failure waits for the end of the process, and describes it.
func (p *process) failure() error {
	<-p.exited
	log, _ := os.ReadFile(p.log)
	return fmt.Errorf("%s %w, with %s:\n%s", filepath.Base(p.cmd.Path), errExited, p.cmd.ProcessState, log[max(0, len(log)-6000):])
}

// whileAlive returns a context that ends when one of the processes does.
func whileAlive(ctx context.Context, processes []*process) (context.Context, context.CancelCauseFunc) {
	ctx, cancel := context.WithCancelCause(ctx)
	for _, p := range processes {
		go func() {
			select {
			case <-p.exited:
				cancel(p.failure())
			case <-ctx.Done():
			}
		}()
	}
	return ctx, cancel
}

// usageOf reads /proc, since the peak in a child's rusage includes its parent's at the fork.
func usageOf(processes ...*process) (sum usage, err error) {
	for _, p := range processes {
		used, err := usageByID(p.cmd.Process.Pid)
		if err != nil {
			return sum, p.failure()
		}
		sum.cpu, sum.peakBytes = sum.cpu+used.cpu, sum.peakBytes+used.peakBytes
	}
	return sum, nil
}

func usageByID(pid int) (usage, error) {
	proc, err := procfs.NewProc(pid)
	if err != nil {
		return usage{}, err
	}
	stat, statErr := proc.Stat()
	status, statusErr := proc.NewStatus()
	return usage{time.Duration(stat.CPUTime() * float64(time.Second)), status.VmHWM}, errors.Join(statErr, statusErr)
}

func outputOf(cmd *exec.Cmd) (string, error) {
	var complaints strings.Builder
	cmd.Stderr, cmd.WaitDelay = &complaints, time.Second
	output, err := cmd.Output()
	if err != nil {
		return "", fmt.Errorf("%s: %w\n%s%s", cmd, err, output, complaints.String())
	}
	return strings.TrimSpace(string(output)), nil
}

func pause(ctx context.Context, d time.Duration) error {
	select {
	case <-time.After(d):
	case <-ctx.Done():
	}
	return context.Cause(ctx)
}
