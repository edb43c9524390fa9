# Prometheus and promtool from Debian, unpacked so that no service is installed.
# Its address is a URL. It scrapes the targets that tests put in the folder
# "targets" beside its configuration, where they also find both programs.
programs=$cache/prometheus/usr/bin

install() {
	[[ ! -x $programs/prometheus ]] || return 0
	local download
	download=$(mktemp -d)
	debian_install # nothing: it refreshes the lists
	(cd "$download" && apt-get download -qq prometheus && dpkg -x prometheus_*.deb "$cache/prometheus")
	rm -rf "$download"
}

prepare() {
	mkdir "$dir/targets"
	ln -s "$programs/prometheus" "$programs/promtool" "$dir"
	cat >"$dir/prometheus.yaml" <<-END
		scrape_configs:
		  - job_name: weir
		    scrape_interval: 1s
		    file_sd_configs: [{files: [targets/*.json], refresh_interval: 1s}]
	END
}

run() {
	exec "$programs/prometheus" --config.file "$dir/prometheus.yaml" --storage.tsdb.path "$dir/data" \
		--web.listen-address "127.0.0.1:$port"
}

ready() { curl -fsS "$(address)/-/ready"; }

address() { echo "http://127.0.0.1:$port"; }
