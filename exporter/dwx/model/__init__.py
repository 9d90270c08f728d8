"""Slim Kubernetes objects, quantities, and the records that dwx derives from them."""
