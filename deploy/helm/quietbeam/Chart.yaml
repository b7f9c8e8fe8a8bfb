apiVersion: v2
name: quietbeam
description: Bayesian denoising of one-dimensional scans over HTTP
type: application
version: 0.1.0
appVersion: 0.1.0
# For the sleep before a pod stops.
kubeVersion: ">=1.30.0-0"
