# The container image and the manifests; docs/clusters.md describes them.

.PHONY: image prometheusrule check-kubernetes

image: portable
	SYSROOT="$$($(CC) -print-sysroot 2>/dev/null)" SOURCE_DATE_EPOCH=$(SOURCE_DATE_EPOCH) packaging/mkimage \
		$(PORTABLE_TREE) $(VERSION) $(MACHINE) $(BUILD)/$(DIST)-oci.tar

# The result is committed, so that 'kubectl apply -k' works from a checkout.
prometheusrule:
	packaging/kubernetes/mkrule packaging/rdmatool-alerts.yml >packaging/kubernetes/prometheusrule.yaml

check-kubernetes:
	+@$(SUBMAKE) -s all $(TOOLS)
	@bin=$$(tests/kubernetes/fetch) && PATH="$$bin:$$PATH" $(TEST_ENV) \
		tests/run check $(or $(TESTS),$(wildcard tests/kubernetes/*.bats))
