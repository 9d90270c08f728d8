"""The routes: one module for each page or part of the API."""

from dwx.web.views import api, clusters, compute_nodes, sign_in, stopping, workloads

BLUEPRINTS = tuple(each.routes for each in (compute_nodes, stopping, sign_in, workloads, clusters, api))
