"""A generated cluster, and two ways to serve it: a real kube-apiserver and a replaying server."""
