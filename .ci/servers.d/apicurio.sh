# Apicurio Registry, in memory. Needs Java 17 and Maven. Its address is the URL of
# its Confluent-compatible API.
version=2.3.1.Final
program=$cache/apicurio-$version

install() {
	[[ ! -d $program ]] || return 0
	from_maven "$program" dependency:unpack-dependencies <<-END
		<dependency>
		  <groupId>io.apicurio</groupId><artifactId>apicurio-registry-app</artifactId><version>$version</version>
		  <type>tar.gz</type><classifier>all</classifier>
		  <exclusions><exclusion><groupId>*</groupId><artifactId>*</artifactId></exclusion></exclusions>
		</dependency>
	END
}

prepare() { :; }

run() {
	cd "$dir"
	exec java "${frugal_jvm[@]}" -Xmx300m -Dquarkus.http.host=127.0.0.1 -Dquarkus.http.port="$port" \
		-jar "$program/apicurio-registry-app-$version-runner.jar"
}

ready() { curl -fsS "$(address)/subjects"; }

address() { echo "http://127.0.0.1:$port/apis/ccompat/v6"; }
