"""Real parts on loopback for tests, benchmarks and the lab. Only conftest.py needs pytest."""
