# One OpenSearch node from conda-forge, with its own Java. Needs micromamba. Its address is a URL.
version=3.5.0
prefix=$cache/opensearch

# OpenSearch refuses to run as root, and another user cannot read root's cache.
as_owner=()
((EUID != 0)) || as_owner=(setpriv --reuid nobody --regid nogroup --clear-groups)
home=$dir/program/libexec/opensearch

install() { [[ -d $prefix/libexec/opensearch ]] || micromamba create -y -q -p "$prefix" -c conda-forge "opensearch=$version"; }

prepare() {
	cp -a "$prefix" "$dir/program"
	cat >"$home/config/opensearch.yml" <<-END
		discovery.type: single-node
		network.host: 127.0.0.1
		http.port: $port
		transport.port: $(free_port)
		cluster.routing.allocation.disk.threshold_enabled: false
	END
	((EUID != 0)) || chown -R nobody "$dir/program"
}

run() {
	export OPENSEARCH_JAVA_HOME=$dir/program/lib/jvm
	export OPENSEARCH_JAVA_OPTS="-Xms512m -Xmx512m -XX:TieredStopAtLevel=1"
	cd "$home"
	exec "${as_owner[@]}" "$home/bin/opensearch"
}

ready() { curl -fsS "$(address)/_cluster/health?wait_for_status=yellow"; }

address() { echo "http://127.0.0.1:$port"; }
