# Three Kafka brokers and a KRaft controller. Needs what kafka.sh needs, Go and openssl.
#
# Each broker has two listeners. The public one takes TLS and SCRAM, and enforces ACLs:
# the user "weir", with the password "weir-secret", may do nothing until a test grants it.
# The internal one is for the other brokers and for a test's own clients, and allows all.
#
# A broker's internal traffic, and its calls to the controller, pass through its link.
# So `kill cluster/link3` cuts broker 3 off while public clients still reach it, and
# `restart cluster/link3` heals that.
#
# The address is a folder with ca.pem, and each listener's addresses in "public" and "internal".
source "$here/servers.d/kafka.sh"

brokers=(1 2 3)
parts=(controller "${brokers[@]/#/link}" "${brokers[@]/#/broker}")
controller_id=100
# An orderly shutdown would wait for the controller.
stop_signal=KILL

# endpoint NAME prints the host:port that was reserved for it.
endpoint() { cat "$dir/endpoints/$1"; }

reserve_endpoints() {
	local label candidate
	mkdir -p "$dir/endpoints"
	for label in "$@"; do
		# Nothing listens yet, so a port may be offered twice.
		while candidate=127.0.0.1:$(free_port) && grep -qrxF "$candidate" "$dir/endpoints"; do :; done
		echo "$candidate" >"$dir/endpoints/$label"
	done
}

# node_properties PART ID ROLE CONTROLLER prints what the controller and the brokers share.
node_properties() {
	cat <<-END
		log.dirs=$dir/$1
		node.id=$2
		process.roles=$3
		controller.quorum.voters=$controller_id@$4
		listener.security.protocol.map=PUBLIC:SASL_SSL,INTERNAL:PLAINTEXT,CONTROLLER:PLAINTEXT$(printf ',LINK%d:PLAINTEXT' "${brokers[@]}")
		authorizer.class.name=org.apache.kafka.metadata.authorizer.StandardAuthorizer
		super.users=User:ANONYMOUS
		min.insync.replicas=2
		broker.heartbeat.interval.ms=500
		broker.session.timeout.ms=5000
	END
}

# A broker calls the controller at the address that the controller advertises, whatever it
# was told at its start. So there is a listener for each broker, advertised through its link.
controller_properties() {
	local number names=CONTROLLER listeners advertised
	listeners=CONTROLLER://$(endpoint controller)
	advertised=$listeners
	for number in "${brokers[@]}"; do
		names+=,LINK$number
		listeners+=,LINK$number://$(endpoint "controller$number")
		advertised+=,LINK$number://$(endpoint "linked-controller$number")
	done
	node_properties controller "$controller_id" controller "$(endpoint controller)"
	cat <<-END
		controller.listener.names=$names
		listeners=$listeners
		advertised.listeners=$advertised
		default.replication.factor=3
	END
}

broker_properties() {
	node_properties "broker$1" "$1" broker "$(endpoint "linked-controller$1")"
	cat <<-END
		controller.listener.names=LINK$1
		listeners=INTERNAL://$(endpoint "internal$1"),PUBLIC://$(endpoint "public$1")
		advertised.listeners=INTERNAL://$(endpoint "linked-internal$1"),PUBLIC://$(endpoint "public$1")
		inter.broker.listener.name=INTERNAL
		sasl.enabled.mechanisms=SCRAM-SHA-512
		listener.name.public.scram-sha-512.sasl.jaas.config=org.apache.kafka.common.security.scram.ScramLoginModule required;
		ssl.keystore.type=PEM
		ssl.keystore.location=$dir/keystore.pem
		auto.create.topics.enable=false
		group.initial.rebalance.delay.ms=0
		offsets.topic.num.partitions=6
		transaction.state.log.num.partitions=6
		transaction.abort.timed.out.transaction.cleanup.interval.ms=1000
		replica.fetch.backoff.ms=200
		log.cleaner.dedupe.buffer.size=8388608
	END
}

prepare() {
	local number formatting=() process
	go -C "$here/.." build -o "$dir/relay" ./fakes/servers/relay
	openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 30 -subj /CN=weir-test \
		-addext subjectAltName=IP:127.0.0.1 -keyout "$dir/keystore.pem" -out "$dir/ca.pem" 2>"$dir/openssl.log"
	cat "$dir/ca.pem" >>"$dir/keystore.pem"

	reserve_endpoints controller
	for number in "${brokers[@]}"; do
		reserve_endpoints {public,internal,linked-internal,controller,linked-controller}"$number"
		endpoint "public$number" >>"$dir/public"
		endpoint "linked-internal$number" >>"$dir/internal"
		broker_properties "$number" >"$dir/broker$number.properties"
		format_storage "$dir/broker$number.properties" &
		formatting+=($!)
	done
	controller_properties >"$dir/controller.properties"
	format_storage "$dir/controller.properties" --add-scram 'SCRAM-SHA-512=[name=weir,password=weir-secret]'
	for process in "${formatting[@]}"; do
		wait "$process"
	done
}

run() {
	local number=${part: -1}
	if [[ $part == link* ]]; then
		exec "$dir/relay" "$(endpoint "linked-controller$number")=$(endpoint "controller$number")" \
			"$(endpoint "linked-internal$number")=$(endpoint "internal$number")"
	fi
	exec "${java[@]}" "${frugal_jvm[@]}" -Xms128m -Xmx400m kafka.Kafka "$dir/$part.properties"
}

ready() {
	local number=${part: -1}
	case $part in
	controller) is_open "$(endpoint controller | cut -d: -f2)" ;;
	link*) is_open "$(endpoint "linked-internal$number" | cut -d: -f2)" ;;
	broker*) kcat -b "$(endpoint "internal$number")" -L -m 1 | grep "broker $number at" ;;
	esac
}

address() { echo "$dir"; }
