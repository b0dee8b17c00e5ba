# Makes Prometheus's configuration of a PodMonitor, with the target labels that the operator adds
# before the monitor's own relabelings. It scrapes every second, whatever the monitor specifies.

def keep($name; $value): {action: "keep", source_labels: ["__meta_kubernetes_" + $name], regex: $value};
def copy($name; $target): {source_labels: ["__meta_kubernetes_" + $name], target_label: $target};
def snake_case: with_entries(.key |= gsub("(?<capital>[A-Z])"; "_" + (.capital | ascii_downcase)));

.metadata as {$namespace, $name} | .spec.selector.matchLabels as $selector | {
	global: {scrape_interval: "1s"},
	scrape_configs: [.spec.podMetricsEndpoints[] | {
		job_name: "podMonitor/\($namespace)/\($name)",
		honor_labels: .honorLabels,
		kubernetes_sd_configs: [{role: "pod", kubeconfig_file: env.KUBECONFIG, namespaces: {names: [$namespace]}}],
		relabel_configs: [
			($selector | to_entries[] | keep("pod_label_" + (.key | gsub("\\W"; "_")); .value)),
			keep("pod_container_port_name"; .port),
			copy("namespace"; "namespace"),
			copy("pod_container_name"; "container"),
			copy("pod_name"; "pod"),
			{target_label: "job", replacement: "\($namespace)/\($name)"},
			{target_label: "endpoint", replacement: .port},
			(.relabelings[] | snake_case)
		]
	}]
}
