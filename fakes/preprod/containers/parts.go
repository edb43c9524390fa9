package containers

import (
	"bytes"
	"context"
	"crypto/rand"
	"fmt"
	"net"
	"net/http"
	"path"
	"strconv"

	"github.com/testcontainers/testcontainers-go"
	"github.com/testcontainers/testcontainers-go/wait"

	"github.com/weirlab/weir/alerts"
	"github.com/weirlab/weir/dashboards"
	"github.com/weirlab/weir/engine/httpcall"
	"github.com/weirlab/weir/engine/telemetry/monitor"
)

// logIndex begins the names of the log's indexes.
const logIndex = "weir-logs"

func (s *Set) startKafka(ctx context.Context) error {
	if !s.options.Has(Kafka) {
		return nil
	}
	// A broker must know the port at which its clients reach it before it starts.
	reserved, err := net.Listen("tcp", "127.0.0.1:"+strconv.Itoa(s.options.KafkaPort))
	if err != nil {
		return fmt.Errorf("the port of Kafka: %w", err)
	}
	_, hostPort, _ := net.SplitHostPort(reserved.Addr().String())
	reserved.Close()
	// Any one setting makes the image discard all of its defaults.
	s.Kafka, err = s.run(ctx, Kafka, "9092/tcp", hostPort, testcontainers.WithEnv(map[string]string{
		"KAFKA_NODE_ID":                                  "1",
		"KAFKA_PROCESS_ROLES":                            "broker,controller",
		"KAFKA_LISTENERS":                                "OUT://:9092,IN://:9093,CONTROLLER://:9094",
		"KAFKA_ADVERTISED_LISTENERS":                     "OUT://127.0.0.1:" + hostPort + ",IN://localhost:9093",
		"KAFKA_LISTENER_SECURITY_PROTOCOL_MAP":           "OUT:PLAINTEXT,IN:PLAINTEXT,CONTROLLER:PLAINTEXT",
		"KAFKA_INTER_BROKER_LISTENER_NAME":               "IN",
		"KAFKA_CONTROLLER_LISTENER_NAMES":                "CONTROLLER",
		"KAFKA_CONTROLLER_QUORUM_VOTERS":                 "1@localhost:9094",
		"KAFKA_OFFSETS_TOPIC_REPLICATION_FACTOR":         "1",
		"KAFKA_OFFSETS_TOPIC_NUM_PARTITIONS":             "4",
		"KAFKA_TRANSACTION_STATE_LOG_REPLICATION_FACTOR": "1",
		"KAFKA_TRANSACTION_STATE_LOG_MIN_ISR":            "1",
		"KAFKA_TRANSACTION_STATE_LOG_NUM_PARTITIONS":     "4",
		"KAFKA_GROUP_INITIAL_REBALANCE_DELAY_MS":         "0",
	}), ready(wait.ForLog("Kafka Server started").WithStartupTimeout(readyTimeout)))
	return err
}

func ready(strategy wait.Strategy) testcontainers.ContainerCustomizer {
	return testcontainers.WithWaitStrategyAndDeadline(readyTimeout, strategy)
}

// runWeb starts a part that is ready when a path answers, and returns its URL.
func (s *Set) runWeb(ctx context.Context, part Part, port, health string, env map[string]string, files ...testcontainers.ContainerFile) (string, error) {
	address, err := s.run(ctx, part, port, "", testcontainers.WithEnv(env), testcontainers.WithFiles(files...),
		ready(wait.ForHTTP(health).WithPort(port).WithForcedIPv4LocalHost().WithStartupTimeout(readyTimeout)))
	return "http://" + address, err
}

func (s *Set) startMetrics(ctx context.Context) (err error) {
	if !s.options.Has(InfluxDB) {
		return nil
	}
	s.InfluxDB = monitor.InfluxDB{Token: rand.Text(), Org: "weir", Bucket: "weir"}
	s.InfluxDB.URL, err = s.runWeb(ctx, InfluxDB, "8086/tcp", "/health", map[string]string{
		"DOCKER_INFLUXDB_INIT_MODE":        "setup",
		"DOCKER_INFLUXDB_INIT_USERNAME":    "admin",
		"DOCKER_INFLUXDB_INIT_PASSWORD":    s.Password,
		"DOCKER_INFLUXDB_INIT_ORG":         s.InfluxDB.Org,
		"DOCKER_INFLUXDB_INIT_BUCKET":      s.InfluxDB.Bucket,
		"DOCKER_INFLUXDB_INIT_ADMIN_TOKEN": s.InfluxDB.Token,
		"INFLUXD_REPORTING_DISABLED":       "true",
	})
	if err != nil || !s.options.Has(Grafana) {
		return err
	}
	files, err := s.grafanaFiles()
	if err != nil {
		return err
	}
	s.Grafana, err = s.runWeb(ctx, Grafana, "3000/tcp", "/api/health", map[string]string{
		dashboards.TokenVariable:         s.InfluxDB.Token,
		"GF_SECURITY_ADMIN_PASSWORD":     s.Password,
		"GF_AUTH_ANONYMOUS_ENABLED":      "true",
		"GF_ANALYTICS_REPORTING_ENABLED": "false",
		"GF_ANALYTICS_CHECK_FOR_UPDATES": "false",
	}, files...)
	return err
}

func (s *Set) grafanaFiles() (files []testcontainers.ContainerFile, err error) {
	set, err := alerts.For(s.options.Project)
	if err != nil {
		return nil, err
	}
	// weir.yaml's receiver is a real one, and Grafana does not start without it.
	set.Receiver = ""
	exported, err := dashboards.Files(set, dashboards.Options{
		Datasource: alerts.Datasource{Database: alerts.InfluxDB}, Folder: dashboards.DefaultFolder, Path: dashboards.DefaultPath,
		DatabaseURL: fmt.Sprintf("http://%s:8086", InfluxDB), Bucket: s.InfluxDB.Bucket,
	})
	for name, content := range exported {
		files = append(files, testcontainers.ContainerFile{Reader: bytes.NewReader(content), ContainerFilePath: path.Join(path.Dir(dashboards.DefaultPath), name), FileMode: 0o644})
	}
	return files, err
}

func (s *Set) startLogs(ctx context.Context) (err error) {
	if !s.options.Has(OpenSearch) {
		return nil
	}
	s.Search.Index = logIndex
	s.Search.URL, err = s.runWeb(ctx, OpenSearch, "9200/tcp", "/_cluster/health", map[string]string{
		"discovery.type": "single-node",
		"cluster.routing.allocation.disk.threshold_enabled": "false",
		"DISABLE_SECURITY_PLUGIN":                           "true",
		"DISABLE_INSTALL_DEMO_CONFIG":                       "true",
		"OPENSEARCH_JAVA_OPTS":                              "-Xms512m -Xmx512m",
	})
	if err != nil || !s.options.Has(Dashboards) {
		return err
	}
	s.Dashboards, err = s.runWeb(ctx, Dashboards, "5601/tcp", "/api/status", map[string]string{
		"OPENSEARCH_HOSTS":                   fmt.Sprintf(`["http://%s:9200"]`, OpenSearch),
		"DISABLE_SECURITY_DASHBOARDS_PLUGIN": "true",
	})
	if err != nil {
		return err
	}
	// Without the pattern a user has one more form to fill in, which is no reason to fail.
	if err := s.addIndexPattern(ctx); err != nil {
		s.tell(Dashboards, "add the index pattern "+logIndex+"* yourself: "+err.Error())
	}
	return nil
}

func (s *Set) addIndexPattern(ctx context.Context) error {
	client, err := httpcall.New(httpcall.Options{Timeout: stopTimeout.Milliseconds(), Connections: 1})
	if err != nil {
		return err
	}
	defer client.Close()
	_, err = client.Do(ctx, http.MethodPost, s.Dashboards+"/api/saved_objects/index-pattern/"+logIndex,
		http.Header{"Content-Type": {"application/json"}, "Osd-Xsrf": {"true"}},
		[]byte(`{"attributes":{"title":"`+logIndex+`*","timeFieldName":"@timestamp"}}`))
	return err
}
