# Headless Chromium from Debian. Its address is that of the DevTools protocol.

install() { command -v chromium >/dev/null || debian_install chromium fonts-dejavu-core; }

prepare() { :; }

# The sandbox does not start as root or in most containers. The browser opens
# only the tests' own pages, and can resolve no name.
run() {
	exec chromium --headless --no-sandbox --disable-gpu --disable-dev-shm-usage --no-first-run \
		--disable-background-networking --disable-component-update --disable-sync \
		--host-resolver-rules="MAP * ~NOTFOUND, EXCLUDE 127.0.0.1" \
		--user-data-dir="$dir/profile" --remote-debugging-port="$port" about:blank
}

ready() { curl -fsS "$(address)/json/version"; }

address() { echo "http://127.0.0.1:$port"; }
