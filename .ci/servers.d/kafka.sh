# One Apache Kafka node in KRaft mode, and kcat. Needs Java 17 and Maven.
version=4.4.0
libs=$cache/kafka-$version
java=(java -cp "$libs/*" -Dorg.slf4j.simpleLogger.defaultLogLevel=warn -Dorg.slf4j.simpleLogger.showDateTime=true)

install() {
	command -v kcat >/dev/null || debian_install kcat
	[[ ! -d $libs ]] || return 0
	from_maven "$libs" dependency:copy-dependencies <<-END
		<dependency><groupId>org.apache.kafka</groupId><artifactId>kafka_2.13</artifactId><version>$version</version></dependency>
		<dependency><groupId>org.slf4j</groupId><artifactId>slf4j-simple</artifactId><version>1.7.36</version></dependency>
	END
}

# format_storage PROPERTIES [OPTION...]
format_storage() {
	"${java[@]}" "${frugal_jvm[@]}" kafka.tools.StorageTool format --cluster-id d2Vpci10ZXN0LWNsdXN0ZQ --config "$@" >/dev/null
}

prepare() {
	local controller
	controller=$(free_port)
	cat >"$dir/server.properties" <<-END
		node.id=1
		process.roles=broker,controller
		listeners=PLAINTEXT://127.0.0.1:$port,CONTROLLER://127.0.0.1:$controller
		advertised.listeners=PLAINTEXT://127.0.0.1:$port
		controller.listener.names=CONTROLLER
		controller.quorum.voters=1@127.0.0.1:$controller
		log.dirs=$dir/data
		auto.create.topics.enable=false
		group.initial.rebalance.delay.ms=0
		group.min.session.timeout.ms=1000
		transaction.abort.timed.out.transaction.cleanup.interval.ms=1000
		offsets.topic.replication.factor=1
		offsets.topic.num.partitions=4
		transaction.state.log.replication.factor=1
		transaction.state.log.min.isr=1
		transaction.state.log.num.partitions=4
	END
	format_storage "$dir/server.properties"
}

run() { exec "${java[@]}" -Xmx1g kafka.Kafka "$dir/server.properties"; }

ready() { kcat -b "127.0.0.1:$port" -L -m 1 | grep 'broker 1 at'; }
