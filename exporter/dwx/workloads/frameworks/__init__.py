"""One file for each framework."""

from dwx.config.frameworks import Frameworks
from dwx.workloads.framework import Framework
from dwx.workloads.frameworks import dask, dask_gateway, dask_pods, job, kuberay, ray_pods

# A pod can carry the labels of several frameworks; the first of these to claim it has it.
BUILT_IN = (
    kuberay.FRAMEWORK,
    ray_pods.FRAMEWORK,
    dask_gateway.FRAMEWORK,
    dask.FRAMEWORK,
    dask_pods.FRAMEWORK,
    job.FRAMEWORK,
)


def enabled(settings: Frameworks) -> tuple[Framework, ...]:
    return BUILT_IN
