//go:build flink

package main

import (
	"bufio"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/weirlab/weir/fakes/broker"
)

const peersDir = "../bench/peers"

// This needs Java and Maven. The job runs on the embedded broker.
func TestScenariosOnFlink(t *testing.T) {
	must := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	if out, err := exec.Command("mvn", "-B", "-q", "-f", filepath.Join(peersDir, "pom.xml"), "compile").CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, out)
	}
	libraries, err := os.ReadFile(filepath.Join(peersDir, "target", "classpath"))
	must(err)
	kafka, err := broker.Start(broker.Options{})
	must(err)
	defer kafka.Close()
	client, err := kgo.NewClient(kgo.SeedBrokers(kafka.Addr()))
	must(err)
	defer client.Close()
	_, err = kadm.NewClient(client).CreateTopics(t.Context(), 3, 1, nil, "orders", "thanks")
	must(err)

	classes := strings.Join([]string{peersDir + "/target/flink/*", peersDir + "/target/classes", string(libraries)}, string(os.PathListSeparator))
	job := exec.Command("java", "-XX:TieredStopAtLevel=1", "-Djava.io.tmpdir="+t.TempDir(), "-Dorg.slf4j.simpleLogger.defaultLogLevel=warn",
		"-cp", classes, "weir.foreign.BigOrders", kafka.Addr())
	job.Stderr = t.Output()
	started, err := job.StdoutPipe()
	must(err)
	must(job.Start())
	defer func() {
		must(job.Process.Kill())
		_ = job.Wait() // It was killed.
	}()
	if !bufio.NewScanner(started).Scan() {
		t.Fatal("the job did not start")
	}

	t.Setenv("BROKERS", kafka.Addr())
	out, err := execute(t, "test", "--on", "live", filepath.Join(peersDir, "foreign", "features"))
	t.Log("\n" + out)
	must(err)
	mustHave(t, out, "2 scenarios (2 passed)", "not proved: no notification came within 15s")
}
