# kubectl apply -k packaging/kubernetes; docs/clusters.md describes how to set the image.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: rdmatool
resources:
  - namespace.yaml
  - daemonset.yaml
  - podmonitor.yaml
  - prometheusrule.yaml
