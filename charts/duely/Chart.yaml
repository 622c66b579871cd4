apiVersion: v2
name: duely
description: Runs standing orders and bulk files once, and finds out before it tries again.
type: application
version: 0.1.0
appVersion: 0.1.0
# The first release with the preStop sleep action switched on.
kubeVersion: ">=1.30.0-0"
