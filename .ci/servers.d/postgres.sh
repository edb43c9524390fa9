# PostgreSQL from Debian. Its address is a DSN.

# INT does not wait for clients to leave.
stop_signal=INT

# PostgreSQL refuses to run as root.
as_owner=()
((EUID != 0)) || as_owner=(setpriv --reuid postgres --regid postgres --clear-groups)

programs() { printf '%s\n' /usr/lib/postgresql/*/bin | sort -V | tail -n 1; }

install() { [[ -x $(programs)/initdb ]] || debian_install postgresql; }

prepare() {
	mkdir "$dir/data"
	((EUID != 0)) || chown postgres "$dir/data"
	cd "$dir"
	"${as_owner[@]}" "$(programs)/initdb" --pgdata data --username weir --auth trust --encoding UTF8 --locale C --no-sync >/dev/null
}

run() {
	cd "$dir"
	exec "${as_owner[@]}" "$(programs)/postgres" -D data -h 127.0.0.1 -p "$port" -k '' -F
}

ready() { "$(programs)/pg_isready" -h 127.0.0.1 -p "$port" -U weir -d postgres; }

address() { echo "postgres://weir@127.0.0.1:$port/postgres"; }
