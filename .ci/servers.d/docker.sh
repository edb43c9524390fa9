# A Docker engine of the project's own, which leaves the firewall alone, with images of Kafka and
# InfluxDB that are made here and read the official images' variables. Needs root. Its address is
# a DOCKER_HOST.
socket=unix://$dir/docker.sock

install() {
	command -v dockerd >/dev/null || debian_install docker.io
	"$here/servers" install kafka influxdb
}

# pack NAME PROGRAM DATA writes an image of two files or folders of this machine, with their
# libraries. Its command is .ci/images/NAME, which gets the two paths.
pack() {
	find -L "$2" "$3" /bin/bash -type f ! -name '*.jmod' ! -name src.zip >"$dir/files"
	{ grep -v '\.jar$' "$dir/files" | xargs ldd 2>/dev/null || true; } | grep -oP '\s\K/\S+(?= \()' | xargs realpath -s >"$dir/libraries"
	sort -u "$dir/files" "$dir/libraries" | tar -cf "$dir/$1.tar" -P --transform 's,^/,,' --dereference --hard-dereference -T - -C "$here/images" "$1"
	echo "CMD [\"/bin/bash\", \"/$1\", \"$2\", \"$3\"]" >"$dir/$1.command"
}

prepare() {
	pack kafka "$(dirname "$(dirname "$(readlink -f "$(command -v java)")")")" "$(source "$here/servers.d/kafka.sh" && echo "$libs")"
	pack influxdb "$(source "$here/servers.d/influxdb.sh" && echo "$programs")/influxd" /bin/sleep
}

run() {
	exec dockerd --data-root "$dir/data" --exec-root "$dir/exec" --pidfile "$dir/dockerd.pid" -H "$socket" \
		--iptables=false --ip-forward=false --ip-masq=false --ip 127.0.0.1
}

ready() {
	local image
	for image in kafka influxdb; do
		docker -H "$socket" image inspect "weir-test/$image" ||
			docker -H "$socket" import -c "$(<"$dir/$image.command")" "$dir/$image.tar" "weir-test/$image" || return
	done
}

address() { echo "$socket"; }
