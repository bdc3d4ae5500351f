apiVersion: v2
name: tregua
description: Dispute mediation for Mostro, with a Deployment for each role
type: application
version: 0.2.0
appVersion: 0.2.0
kubeVersion: ">=1.27.0-0"
