// SPDX-License-Identifier: MIT
/*
 * The phrases of messages. All that match apply, and each value comes from the first in the text.
 * rdmatool-explain(8) names the programs from whose sources they are derived.
 */
#include "parse/log/pattern.h"

#define OPAQUE .opaque = true
#define GIVES(which, value) .has_number = true, .slot = (which), .number = (value)
#define TOPIC(name) GIVES(LOG_TOPIC, TOPIC_##name)
#define EVENT(name) GIVES(LOG_EVENT, EVENT_##name)
#define CM_EVENT(name) SUGGESTS(CM), GIVES(LOG_CM_EVENT, CM_EVENT_##name)
#define PROVES(kind) (SUGGESTS(kind) | TERM_CONCLUSIVE)
#define FAILED (TERM_FAILED | TERM_FAILURE)
#define VERB(name) TERM_VERBS_OBJECT, .call = (name)
#define VERB_IN_CONTEXT(name) .call = (name)

#define CANNOT "{couldn't|could not|cound not|can't|cannot|unable to|failed to}"
#define CREATE(object) "{creat*|alloc*} ~" object "|" object " {creat*|alloc*}"
#define RDMA_LIBRARY "lib{ibverbs|rdmacm|mlx5|mlx4|efa|fabric|bnxt_re|irdma|rxe|uct_ib}"

/* clang-format off */
const struct phrase log_phrases[] = {
	/* Words that only resemble the phrases below. */
	{ "{error|err|failed|failures|failure} 0|0 {failed|failures|error*}|non-fatal|no error*|in_error|error handl*|"
	  "pci link up|mlx5dv_devx_uar|ni <word>@o2ib|qp <n> {scnt|counter}|bool qp <n>|prov_err unknown error -<n> (-<n>)", OPAQUE },
	{ "<n>+<n>/<n>|{ptp|dpll} init*", TERM_UNRELATED },
	{ "{cannot|can't|unable to|not} continue|not ~successfully|no fallback", FAILED, OPAQUE },
	{ "{ibv|ib|rdma|mlx5|mlx5dv|fi}_<word>+<n>|{cqe on cqn|cxi|qpid|solver|io cq|i/o cq|nvme_pcie|segfault|traceback}|"
	  "{error|status|rc|errno|synd|failed} {0x|}%{d|s|x|u|m}", TERM_UNRELATED, OPAQUE },

	/* RDMA and its devices. */
	{ "{mlx5_|mlx4_|mlx5_bond_|mlx5_ib|rocep|roce|roces|roceo|roceenp|ibp|ibs|iwp|rdmap|bnxt_re|bnxt_re_bond|irdma|hns_|rxe|siw|efa_|erdma_|"
	  "ionic_|hfi1_|qedr|mana_|cxgb4_}<n><matched-link>", TERM_RDMA | TERM_DEVICE_NAME, OPAQUE },
	{ "rdma*|ibv|ibvwrap|ibvsymbols|ib|infiniband|roce*|verbs|uverbs|hca|hcas|rnic|mlx5dv|devx|ibrc|ibgda|ibdevx|openib|openfabrics|"
	  "irdma|o2iblnd|ko2iblnd|ncclib*|ipoib|qplib|{rc|dc|ud}_{mlx5|iface|ep}|transport{s|} '{rc|ud|dc}|srd_{iface|ep}|gdaki|net/mlx5|{worker_pool|topology}.cpp|qpc|cqc|irrl|trrl|mtpt|hem|aeq|"
	  "" RDMA_LIBRARY, TERM_RDMA },
	{ "net/ofi|ofi_rxm|efa|btl_ofi|mtl_ofi|ofi libfabric|libfabric_{rail|backend|topology|common}", TERM_RDMA | TERM_OFI },
	{ "{hca|on dev|local nic|local device|event on|{ib|open|query|for} device|devname|net/ib|open_device(|query_device(} <link>|"
	  "network device{s|} '<link>|on <link>/{ib|roce}|device <link> port|^<link>: {qp|port}|local=<word>@<link>" },
	{ "qp|qps|cq|rcq|srq|xrc|mkey|rkey|hca|rdma cm|{rdma|ib} {resources|devices|connection}|local lid|completion channel|mcast group|umad", TERM_VERBS_NOUN },
	{ "{nic|hca}_peer_affinity", OPAQUE },
	{ "device*|port|ports|gid|gids|hca|hcas|nic|nics|rnic|context|interface*|transport*|adapter*", TERM_DEVICE_NOUN },
	{ "port <port>|port {num|number} <port>" },

	/* The ends of a connection. */
	{ "{rqpn|remote qpn|remote qp|peer qp|peer qpn|dest qp num|dest qpn} <rqpn>|{dlid|rlid|remote lid|peer lid} <peer-lid>|"
	  "{dgid|rgid|remote gid|peer gid|remotegid|remotegids} {<peer-gid>|<peer-gid-halves>}|remotegid{s|}<peer-gid>|"
	  "{localgid|local gid|sgid} {<gid>|<gid-halves>}|{gid index|sgid index|gid idx|localgidindex} <gid-index>|"
	  "local=<word>@<word>,|{peer nic|peer|endpoint} <peer>@<peer-device>|nqn.<word>,<peer-address>,cntlid<word>]", OPAQUE },
	{ "qp {num|id} <lqpn>|{qpn|lqpn|work queue} <lqpn>|qp <large-lqpn>|qp 0x<hex-lqpn>|qp{#|-}<lqpn>|qp[<hex-lqpn>] to ibv_qps|^<word>: qp <lqpn> error" },
	{ "from peer <peer>|^peer host <peer>|<peer-address>@o2ib|<n>.<word>-><peer-address>|ah for <peer-gid>|peer efa addr <word>//<peer-gid>|"
	  "{dst|peer|server addr|resolving address|connect* ~to} <peer-address>|^from <host> to <peer>" },
	{ "^{local host|host}: <host>|^mpi process pid <pid>|pe <rank> device" },

	/* Whether something is wrong. */
	{ "fail*|error|unable|couldn't|could not|cound not|can't|cant|fatal|abort*|{rejected|rejecting} {login|srp_login_req}|timed out|returned {-<n>|<code>}|err {-<n>|<code>}", FAILED },
	{ "^" CANNOT "|^error {opening|when}", TERM_STARTS_FAILED },
	{ "cannot|invalid|err|full|bogus|malformed|misaligned|mismatch|overflowed|overtime|no route|out of mrs|"
	  "bad|illegal|exceed*|abnormal|unexpected|wrong|overflow|overrun|insufficient|too {low|many|large|big|small|long}|"
	  "not ready|out of {range|memory|resources}|max supported:<n>", TERM_FAILURE },
	{ "no|neither|missing|empty|unavailable|unsupported|skipping|disable|inactive|{being|was} removed|provides only|"
	  "{not|isn't|doesn't} {found|available|active|accessible|exist|usable|support*|match|present|detected}", TERM_MISSING },
	{ "retrying|continue|continuing|this is expected|ignoring|ignored$|{falling|fall|falls} back|fallback|using {default|scalar}|may need to|reduc{ing|ed}|adjusting|"
	  "succeeded|successfully|will be disabled|was disabled or failed|expected hca interface|libmlx5dv|"
	  "{not support*|unsupported}<any>disabling|preset parameters|{reset|recovery} {is |}not supported|"
	  "client rereg*|communication established|send queue drained|{lid|p_key|sm|speed} change|last wqe|srq limit reached|path migrated", TERM_HARMLESS },
	{ "<negative>|<code-after-colon>$|{errno|err|error|error code|ret|rc|return|returned|failed with} <code>|"
	  "{errno|cq!} (<code>)|event status <any>(<code>)" },
	{ "{dev|device|event|rail|port|index|size|length|type|count|state|id|num|flags|len} <n>", OPAQUE },
	{ "ucx|ucp", TERM_UCX },
	{ "skipping$", TERM_SKIPPED },

	/* Work completions. The statuses of hns have the values of mlx5's syndromes. */
	{ "status {|(|number |is }<status-code>|failed status-<any>(<status-code>)|wc error <status-code>|with error <status-code>," },
	{ "wr_id|wrid|qp_num|{ibv|ib}_wc|for cqe|wc{ |.|->}status|wc error|verbs status|completion status|got completion from peer", TERM_WC_FIELD },
	{ "cq|cqe|wc|ioctx|{work|bad|send|recv|receive} completion", TERM_WC_NOUN },
	{ "vendor {err|error|code|syndrome} <vendor>|vend_err <hex-vendor>|syndrom <vendor>", TERM_WC_FIELD },
	{ "vendor err <n> (<opcode>)|{req_type|direction} <opcode>|wqe[<n>]: <opcode>|vend <n>) opcode <opcode>|comm=<n> (<opcode>)" },
	{ "vendor {err|error} <n>", OPAQUE },
	{ "{ibv|ib}_wc_success", GIVES(LOG_STATUS, 0) },
	{ "{operation aborted|aborted error}", GIVES(SLOT_GENERIC_STATUS, 16) },
	{ "fatal error", GIVES(SLOT_GENERIC_STATUS, 19) },
	{ "general error", GIVES(SLOT_GENERIC_STATUS, 21) },
	{ "{transport|rnr} retry counter exceeded|work request flushed error|local {length|qp operation|protection} error|remote invalid request error|"
	  "got completion with error <status>|wc status <any>-- <status> --|umr failed (<status>)|"
	  "{rx from <word>|rdma (tx: <word>)|tx -> <any>} failed: <status>|synd <mlx5-syndrome> vend <vendor>|"
	  "syndrome <mlx5-syndrome>, vendor syndrome|error cqe status <mlx5-syndrome>|ves <hex-vendor>, syn <mlx5-syndrome>|"
	  "cq processed req <any>with status <bnxt-syndrome>", PROVES(COMPLETION) },
	{ "qp <n> error: <any>(<hex-vendor> <n>", PROVES(COMPLETION) | TERM_MLX5_QP_ERROR },
	{ "infiniband retry count between", PROVES(COMPLETION), GIVES(LOG_STATUS, 12) },
	{ "receiver not ready\" retry count", PROVES(COMPLETION), GIVES(LOG_STATUS, 13) },
	{ "qplib|error cqe status", TERM_VENDOR_STATUS },
	{ "{completed|completion|completion[<n>]} with error|error cqe|cq error in|fi_cq_readerr: err|err <n>, message|"
	  "{prov_errno|provider err code} <vendor>|error <vendor> (<any>). completed", SUGGESTS(COMPLETION) },
	{ "unresponsive {receiver|remote}|unreachable remote|destination unreachable", TOPIC(UNRESPONSIVE_PEER) },

	/* Records of several lines. */
	{ "^got completion with error:$|dump error cqe|^wc error <n>, message", PROVES(COMPLETION) | TERM_BEFORE_CQE },
	{ "got cqe with error|^{a |}completion with error {at|in run}", PROVES(COMPLETION) | TERM_BEFORE_STATUS },
	{ "^invalid state!$", TERM_BEFORE_STATUS },
	{ "hw_synd|qpn <n> wrid", TERM_BEFORE_PATH },
	{ "wqe[<n>]|^[rqpn", TERM_PATH },
	{ "open mpi|openfabrics|infiniband retry|openib", TERM_BEFORE_HELP },

	/* Asynchronous events. */
	{ "async* ~event|{qp|cq|srq|fatal|error} event|srq catas*", TERM_EVENT },
	{ "cq {error|overflow|overrun}", EVENT(CQ_ERR) },
	{ "cq error on cqn|cq <n> {access err|overflow}", TERM_EVENT, EVENT(CQ_ERR) },
	{ "work queue {|<n> }catast*|qp fatal error|fatal event received for rqpair|fatal qp event|qp fatal event", TERM_EVENT, EVENT(QP_FATAL) },
	{ "invalid request local work queue|qp request error", TERM_EVENT, EVENT(QP_REQ_ERR) },
	{ "access violation work queue|qp access error", TERM_EVENT, EVENT(QP_ACCESS_ERR) },
	{ "path migration {request |}error", EVENT(PATH_MIG_ERR) },
	{ "local catastrophic error|device fatal|fatal device error", TERM_EVENT, EVENT(DEVICE_FATAL) },
	{ "srq {catas* |}error", EVENT(SRQ_ERR) },
	{ "wq fatal", EVENT(WQ_FATAL) },
	{ "port error", EVENT(PORT_ERR) },
	{ "port active", EVENT(PORT_ACTIVE) },
	{ "port reactivated", TERM_EVENT, EVENT(PORT_ACTIVE) },
	{ "gid {table |}change{|d}|gid refreshed", SUGGESTS(GID_CHANGE), EVENT(GID_CHANGE) },
	{ "{qp|cq|async} event type <event>" },
	{ "ae_id <vendor>|ae for cq misc <vendor>", SUGGESTS(ASYNC) },

	/* Connection management. */
	{ "{rdma cm|unexpected cm|cma|rdmacm} event {|(|bl blka |type }<cm-event>", SUGGESTS(CM) | TERM_RDMA },
	{ "{address|addr} error|resolve address for", CM_EVENT(ADDR_ERROR) },
	{ "route error|resolve route for", CM_EVENT(ROUTE_ERROR) },
	{ "o2ib<word> connect error|connect error (6)", CM_EVENT(CONNECT_ERROR) },
	{ "o2ib<word> unreachable|unreachable (7)", CM_EVENT(UNREACHABLE) },
	{ "{o2ib<word>|connect|connection|login} rejected|rejected (8)|login from <any>rejected|cm rej for|cm reject <reason>|rej {reason|received}", CM_EVENT(REJECTED) },
	{ "device removal|{rdma|ib} device removed", CM_EVENT(DEVICE_REMOVAL) },
	{ "connect rejected: status|rej {reason|received}|cma detected|times addr_error|notification of device removal", TERM_RDMA },
	{ "rejected <reason>|{rej|reject|rejected|rejected: ib} reason <reason>|cm rej for <any>; reason <reason>" },
	{ "invalid service id|no listener", GIVES(LOG_REJECT_REASON, REJECT_NO_LISTENER) },
	{ "stale conn*", SUGGESTS(CM), GIVES(LOG_REJECT_REASON, REJECT_STALE_CONNECTION) },
	{ "consumer defined|rejected: {o2iblnd|unexpected}|login rejected", GIVES(LOG_REJECT_REASON, REJECT_BY_CONSUMER) },
	{ "establishment failed|connect error|resolution {error|failed}|failed path rec*|path record query failed|"
	  "connection <word> to <word> failed|fi_eq_readerr: err|cm error", SUGGESTS(CM) },

	/* Links. */
	{ "{nic |}link {is |}down<previous-netdev>|^set down$|slave <netdev>): link status definitely down", SUGGESTS(LINK_DOWN), TOPIC(PORT_DOWN) },
	{ "cable {unplugged|error}|module event[error]", SUGGESTS(LINK_DOWN), TOPIC(CABLE) },
	{ "{nic |}link {is |}{up|active}<previous-netdev>|link becomes ready<previous-netdev>|^set active$|cable plugged|"
	  "slave <netdev>): link status definitely up", SUGGESTS(LINK_UP) },

	/* Firmware. */
	{ "{^|cmd[<n>]: }<command>(<n>) |{command|cmd} <command>{ (opcode|(<n>) status}|cmdq[<n>]=<command>|mailbox <command>|cmdq|"
	  "cmdq io error, opcode <command>|mbox status <command-status>|cqp {opcode|command}|cmd error][op code|command <command> {failed|timed out}|"
	  "command entry|cmd slots|command completion arrived|completion for admin cmd|admin queue is closed|mailbox cmd|post mailbox", SUGGESTS(FIRMWARE_COMMAND) },
	{ "failed, status <any>(<command-status>)|cmdq[<n>]=<n> status <command-status>|fw status <command-status>|syndrome {|(}<syndrome>" },
	{ "limits exceeded|no resources|max exceeded|max supported", TOPIC(ADAPTER_LIMIT) },
	{ "timeout|timed out|no done completion|didn't send any completion", TERM_TIMEOUT },
	{ "health|fatal error <n>|{fw|firmware|sync|update|sw|cold|device|function level} reset|reset indication|firmware over|pci {channel offline|link not ready|reads still}|"
	  "teardown failed|bad device|in error state|pre-initializing|isn't ready|^synd <n>:|"
	  "register timed out|completion (polling) timeout|pci slot is unavailable|internal error detected|resetting state|request* ~reset", SUGGESTS(HEALTH) },
	{ "miss count|not respon{sive|ding}|fw stall", SUGGESTS(HEALTH), TOPIC(NO_RESPONSE) },
	{ "high temperature", SUGGESTS(HEALTH), TOPIC(TEMPERATURE) },
	{ "insufficient power", SUGGESTS(HEALTH), TOPIC(POWER) },

	/* Libraries and modules. */
	{ RDMA_LIBRARY, TERM_SHARED_OBJECT },
	{ "dlopen|load*|open {shared|lib*}", TERM_LOADING },
	{ "dlsym|dlvsym", TERM_HARMLESS | TERM_LOADING | TERM_SHARED_OBJECT },
	{ "couldn't load driver '|no userspace device-specific driver|network ib not found|couldn't open config directory|"
	  "ofed stack does not support", PROVES(PROVIDER) },
	{ "kernel abi|abi version|requires at least libfabric|cmdif rev|version is lower|driver version detected|version mismatch", SUGGESTS(PROVIDER), TOPIC(VERSION) },
	{ "{nv_peer_mem|nvidia_peermem|nvidia-peermem|peermem}|{not support|enable} {dma-buf|dmabuf|dma buf|gpudirect}|gdr disabled|"
	  "vram memory is detected as host", TERM_GPU_MEMORY, TOPIC(GPU_MEMORY) },
	{ "using network socket|no eligible providers|selected provider is {tcp|sockets}|another transport will be used|no openfabrics connection", PROVES(FALLBACK) },
	{ "{falling|fall|falls} back to {tcp|socket*}|fallback to {tcp|socket*}", SUGGESTS(FALLBACK) },

	/* Devices and settings. */
	{ "no {ib|rdma|infiniband|roce} device*|net/ib no device|did not detect devices|find the infiniband/roce device|ib device <word> {not|wasn't} found|no verbs device|"
	  "no available rnic|device array was empty", PROVES(DEVICE), TOPIC(NO_DEVICE) },
	{ "infiniband/{uverbs|rdma_cm}", TOPIC(DEVICE_NODE) },
	{ "no active port*|port ~{is down|not active}", SUGGESTS(DEVICE), TOPIC(PORT_DOWN) },
	{ "not available, please use", TOPIC(NOT_AVAILABLE) },
	{ "no ~gid|gid index out of range|find a gid", SUGGESTS(DEVICE), TOPIC(GID) },
	{ "init {fail*|one failed}|probe <any>failed|aborting$|fr is not supported", SUGGESTS(DEVICE) },
	{ "sgid index <word> too large", PROVES(DEVICE), TOPIC(GID) },
	{ "memory registrations not supported", PROVES(DEVICE) },
	{ "incompatibility issue with gid", PROVES(CONFIG), TOPIC(GID) },
	{ "socketfinalizeaccept wrong type", PROVES(CONFIG), TOPIC(MIXED_TRANSPORTS) },
	{ "one link type|different link_layer|incompatible ~devices", SUGGESTS(CONFIG), TOPIC(LINK_LAYER) },
	{ "invalid ~pkey|pkey_value <n> not found|find ~pkey", SUGGESTS(CONFIG), TOPIC(PKEY) },
	{ "memlock limit*|rlimit_memlock is", SUGGESTS(CONFIG), TOPIC(MEMLOCK) },
	{ "max locked memory", TOPIC(MEMLOCK) },

	/* Timeouts, and what follows an error. */
	{ "ud endpoint <any>timeout", PROVES(TIMEOUT), TOPIC(UD) },
	{ "^i/o {tag <n> (<word>) opcode <n> (<any>)|<n>} qid <n> timeout$|endpoint timeout", PROVES(TIMEOUT) },
	{ "timed out|timeout {error|waiting|while}|timeout$", SUGGESTS(TIMEOUT) },
	{ "reconnecting in <n>|starting error recovery|failed reconnect attempt", SUGGESTS(RECONNECTING) },
	{ "successfully reconnected", SUGGESTS(RECONNECTED) },
	{ "process rank <rank> with pid <pid> on node <host> exited on signal <signal>|"
	  "srun: error: <host>: task{s|} <rank><word> {aborted|segmentation fault|bus error}", SUGGESTS(PROCESS_EXIT) },
	{ "srun: error: <host>: task{s|} <rank><word> {killed|out of memory}|out of memory: killed process <pid>",
	  SUGGESTS(PROCESS_EXIT), GIVES(LOG_SIGNAL, 9) },

	/* Calls by name. */
	{ "{ibv|ib|rdma|mlx5dv|efadv}_{ack|advise|alloc|attach|close|create|dealloc|dereg|destroy|detach|devx|fork|get|import|init|map|modify|"
	  "open|poll|post|query|reg|req|rereg|resize|set|start|wr}_<function>|"
	  "rdma_{accept|bind|connect|disconnect|establish|getaddrinfo|join|leave|listen|migrate|notify|reject|resolve}<function>|"
	  "ucp_{ep_create|init|worker_create|mem_map|listener_create}<function>|"
	  "fi_{accept|av|close|cntr|connect|cq|domain|enable|endpoint|ep|eq|fabric|getinfo|getname|getopt|inject|listen|mr|passive|read|recv|"
	  "scalable|send|setopt|trecv|tsend|write}<function>", TERM_RDMA | TERM_VERBS_OBJECT, OPAQUE },

	/* Calls in words. */
	{ CREATE("{qp|qps|qpn|queue pair}"), VERB("ibv_create_qp") },
	{ CREATE("qpair"), VERB_IN_CONTEXT("ibv_create_qp") },
	{ CREATE("{comp channel|completion channel}"), VERB("ibv_create_comp_channel") },
	{ CREATE("{cq|cqs|completion queue}") "|create cmd for cq", VERB("ibv_create_cq") },
	{ CREATE("{srq|shared receive queue}"), VERB("ibv_create_srq") },
	{ CREATE("{ah|address handle*}"), VERB("ibv_create_ah") },
	{ CREATE("protection domain") "|^" CANNOT " alloc* {|base }pd$", VERB("ibv_alloc_pd") },
	{ "^" CANNOT " {alloc*|creat*|reg*} mr{$| with error}|reg_mr", VERB("ibv_reg_mr") },
	{ "modi{f|t}* ~qp|qp modify|{set|move|transition*} ~qp ~to|{rtr|rts} failed", VERB("ibv_modify_qp") },
	{ "{post|posting|re-post} ~srq|post recv wr to srq", VERB("ibv_post_srq_recv") },
	{ "{post|posting} {|a }{recv|receive}*", VERB("ibv_post_recv") },
	{ "{post|posting} {|a }send*", VERB("ibv_post_send") },
	{ "poll* {|on }~cq", VERB("ibv_poll_cq") },
	{ "request {cq|rcq|completion} notif*|notify ~events to cq", VERB("ibv_req_notify_cq") },
	{ "resize {cq|completion queue}|cq resize", VERB("ibv_resize_cq") },
	{ "query ~{qp|qpc}", VERB("ibv_query_qp") },
	{ "query port|get port info|ibv_port_query", VERB("ibv_query_port") },
	{ "read sgid|query gid|get local gid", VERB("ibv_query_gid") },
	{ "get context for", VERB("ibv_open_device") },
	{ "destroy* ~qp", VERB("ibv_destroy_qp") },
	{ "destroy* ~{cq|completion queue}", VERB("ibv_destroy_cq") },
	{ "destroy* ~srq", VERB("ibv_destroy_srq") },
	{ "^" CANNOT " {destroy ah|deregister mr|deallocate pd}", TERM_VERBS_OBJECT },
	{ "destroy* ~ah", VERB_IN_CONTEXT("ibv_destroy_ah") },
	{ "dealloc* ~{pd|protection domain}", VERB_IN_CONTEXT("ibv_dealloc_pd") },
	{ "{dereg*|de-register*|unregister*} ~{mr|memory}", VERB_IN_CONTEXT("ibv_dereg_mr"), OPAQUE },
	{ "alloc* ~pd|alloc* ibv_pd", VERB_IN_CONTEXT("ibv_alloc_pd") },
	{ "{|alloc* ib_}fast_reg_mr|mr pool", VERB_IN_CONTEXT("ib_alloc_mr"), OPAQUE },
	{ "{reg|register*} ~{mr|mem|memory|buf|buffer*}|{creat*|alloc*} ~{mr|mkey}|{mem|memory|mr} registration|export dma buf|mr size",
	  VERB_IN_CONTEXT("ibv_reg_mr") },
	{ "open {|the |rdma |ib }device|obtaining device context", VERB_IN_CONTEXT("ibv_open_device") },
	{ "query {|the |rdma |ib }device|{get*|obtain*} device attr*", VERB_IN_CONTEXT("ibv_query_device") },
	{ "query state of port|get* port attr*", VERB_IN_CONTEXT("ibv_query_port") },
	{ "gid ~query", VERB_IN_CONTEXT("ibv_query_gid") },
	{ "cm_get_devices", VERB_IN_CONTEXT("rdma_get_devices") },
	{ "get ~devices|get ~device list", VERB_IN_CONTEXT("ibv_get_device_list") },
	{ "get async event", VERB_IN_CONTEXT("ibv_get_async_event") },
	{ "get {cq event|completion events}", VERB("ibv_get_cq_event") },
	{ "fork compat*", VERB_IN_CONTEXT("ibv_fork_init") },
	{ "attach* ~{qp|qpn}", VERB_IN_CONTEXT("ibv_attach_mcast") },
	{ "add gid|gid add", VERB("add_gid") },
	{ "set gid", VERB_IN_CONTEXT("add_gid") },
	{ "post{|ing} ~{read|write}|send_wr|send ~message", VERB_IN_CONTEXT("ibv_post_send") },
	{ "create ~event channel", VERB_IN_CONTEXT("rdma_create_event_channel") },
	{ "create ~id", VERB_IN_CONTEXT("rdma_create_id") },
	{ "resolv* ~addr*|getting addr", VERB_IN_CONTEXT("rdma_resolve_addr") },
	{ "resolv* ~route", VERB_IN_CONTEXT("rdma_resolve_route") },
	{ "bind {mr|memory region}", VERB_IN_CONTEXT("fi_mr_bind") },
	{ "bind ep", VERB_IN_CONTEXT("fi_ep_bind") },
	{ "bind* ~{addr*|id}|bind <word> to device", VERB_IN_CONTEXT("rdma_bind_addr") },
	{ "{to|cm} listen", VERB_IN_CONTEXT("rdma_listen") },
	{ "failure connecting|can't connect to|cm_connect", VERB_IN_CONTEXT("rdma_connect") },
	{ "failure accepting|{qp|cm}_accept", VERB_IN_CONTEXT("rdma_accept") },
	{ "failure joining|join multicast", VERB_IN_CONTEXT("rdma_join_multicast") },
	{ "init attr ibv_qps", VERB_IN_CONTEXT("rdma_init_qp_attr") },
	{ "{creat*|alloc*} devx object", VERB_IN_CONTEXT("mlx5dv_devx_obj_create") },
	{ "enable mr", VERB_IN_CONTEXT("fi_mr_enable") },
	{ "insert ~address", VERB_IN_CONTEXT("fi_av_insert") },
	{ "open ~fabric", VERB_IN_CONTEXT("fi_fabric") },
	{ "open ~access domain", VERB_IN_CONTEXT("fi_domain") },
	{ "open* xrc domain", VERB("ibv_open_xrcd") },
	{ "{alloc*|creat*} endpoint. rc", VERB_IN_CONTEXT("fi_endpoint") },
	{ "enable endpoint", VERB_IN_CONTEXT("fi_enable") },
	{ "open av", VERB_IN_CONTEXT("fi_av_open") },
	{ "open cq", VERB_IN_CONTEXT("ibv_create_cq") },
	{ "retrieve completion queue", VERB_IN_CONTEXT("ibv_poll_cq") },
	{},
};

#define DIGIT "{0|1|2|3|4|5|6|7|8|9}"

/* Each has at least KEY_MIN bytes. Few ordinary lines have one, and only those are parsed. */
const char log_keys[] =
	" failed|failed{ |:|,|!}|failure|{ |_|*|[}error{ |:|,|=|*|(|)|.|]}|{d|e|h|l|n|q|r|s|t} error|error {a|c|g|m|o|p|r|w}|"
	"\xa0" "failed|failed\xc2|\xa0" "error\xc2|unable |couldn'|could not|cound not|cannot |can't {a|b|c|f|g|m|o|q|r|s}|invalid |ed out{ |.|,|:}|timeout|rejecte|"
	"ibv_{cre|mod|reg|req|res|all|que|ope|pol|pos|get|dea|der|des|wc_|eve}|rdma_{ac|bi|cm|co|cr|dc|de|di|en|es|ge|jo|li|po|re|tr}|"
	"nccl warn|ucx  {warn|diag}|fatal: {a|e|f|i|r|s|u}|libfabric{:|_}|fi_cq_read|null value|non-zero status|topology.cpp|worker_pool|skipping|libibverbs:|"
	" wr_id{=| |:}|wr_id=" DIGIT "|vendor{ |_}|qp_num{=| |:}|wc{ |.|->|_}status|(synd 0| wqe[" DIGIT "{]|" DIGIT "}|[rqpn 0|retry count|"
	"{async|fatal|qp|cm|cma} event|cma detected|addr_error|gid {table|refreshed}|"
	"link {is|down|up|active|becomes|status}|set {down|active}|infiniband|o2iblnd|mlx{4|5}_core|bnxt_{en|re}|{hns3|efa} 000| irdma" DIGIT "|"
	": qp#" DIGIT "{ |" DIGIT "}|rpcrdma|svcrdma|ib_srp{:|t}|isert: |nvmet_rdma|rej rec|rej reason|reconnect|exited on signal|killed process|"
	"no {ib dev|rdma|device|eligible|verbs}|not {found|support|detect}|wasn't found|being removed|device remov|too large|init fail|network socket|provider is|back to |"
	"incompatib|out of range|unreachable|abnormal|bogus rem|open mpi|openfabrics|-------|\"message\":[";
/* clang-format on */
