#!/usr/bin/env bats
# What the manifests must agree with. 'make check-kubernetes' gives them to an API server.
load helpers

@test "the PrometheusRule is that of the rules file" {
	cd "$ROOT/packaging"
	kubernetes/mkrule rdmatool-alerts.yml | diff -u kubernetes/prometheusrule.yaml - ||
		fail "run 'make prometheusrule'"
}
