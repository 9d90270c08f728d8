"""A stand-in for the DCGM exporter, which needs GPUs: its documented series for some pods."""

from collections import Counter

from tests.support.stand_in import StandIn

GPU = "nvidia.com/gpu"
GPU_MEMORY_MIB = 80 * 1024


def exposition(manifests, load):
    """`load(pod)` is the share of its GPUs' time, and of their memory, that a pod uses."""
    nodes = (each for each in manifests if each["kind"] == "Node")
    free = {node["metadata"]["name"]: int(node["status"]["capacity"].get(GPU, 0)) for node in nodes}
    devices = []
    for pod in (each for each in manifests if each["kind"] == "Pod" and each["spec"].get("nodeName") in free):
        held = int(pod["spec"]["containers"][0].get("resources", {}).get("limits", {}).get(GPU, 0))
        holder = ',namespace="{namespace}",pod="{name}"'.format_map(pod["metadata"])
        devices += [(pod["spec"]["nodeName"], holder, load(pod))] * held
        free[pod["spec"]["nodeName"]] -= held
    devices += [(node, "", 0) for node, count in free.items() for _ in range(count)]
    lines, numbers = [], Counter()
    for node, holder, used in devices:
        numbers[node] += 1
        labels = f'{{UUID="GPU-{node}-{numbers[node]}",Hostname="{node}"{holder}}}'
        lines += [
            f"DCGM_FI_DEV_GPU_UTIL{labels} {round(100 * used)}\n",
            f"DCGM_FI_DEV_FB_USED{labels} {round(GPU_MEMORY_MIB * used)}\n",
            f"DCGM_FI_DEV_FB_FREE{labels} {round(GPU_MEMORY_MIB * (1 - used))}\n",
        ]
    return "".join(lines)


class FixedMetrics(StandIn):
    """Answers every scrape with the same text."""

    def __init__(self, text):
        super().__init__({"/metrics": text.encode()})

    def target(self, cluster, job="dcgm"):
        return self.address, {"job": job, "cluster": cluster}
