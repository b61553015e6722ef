# A fleet on Kubernetes with KEDA: kubectl apply -k deploy. See docs/operations.md.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: muster
resources: [kubernetes/services.yaml, kubernetes/roles.yaml, kubernetes/scaling.yaml]
images:
  - {name: muster, newName: muster, newTag: latest}
configMapGenerator:
  - {name: nats, files: [nats/server.conf, nats/accounts.conf]}
secretGenerator:
  # KEDA refers to it by name, in a field that kustomize does not rewrite.
  - {name: muster, envs: [.env], options: {disableNameSuffixHash: true}}
