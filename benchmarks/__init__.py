"""`make bench`: what dwx costs, as ratios measured in one run. See docs/performance.md."""
