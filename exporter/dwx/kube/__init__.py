"""All that talks to Kubernetes, or reads its objects from files."""
