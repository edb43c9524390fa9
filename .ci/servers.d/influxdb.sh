# InfluxDB 1.8, built from source: Debian's 1.6 lacks the write API of 2.x. Its address is a URL.
version=1.8.10
programs=$cache/influxdb-$version

install() {
	[[ -x $programs/influxd ]] || CGO_ENABLED=0 GOBIN=$programs go install "github.com/influxdata/influxdb/cmd/influxd@v$version"
}

prepare() {
	cat >"$dir/influxdb.conf" <<-END
		reporting-disabled = true
		bind-address = "127.0.0.1:$(free_port)"
		[meta]
		dir = "$dir/meta"
		[data]
		dir = "$dir/data"
		wal-dir = "$dir/wal"
		query-log-enabled = false
		[monitor]
		store-enabled = false
		[http]
		bind-address = "127.0.0.1:$port"
		log-enabled = false
	END
}

run() { exec "$programs/influxd" -config "$dir/influxdb.conf"; }

ready() { curl -fsS "$(address)/ping"; }

address() { echo "http://127.0.0.1:$port"; }
