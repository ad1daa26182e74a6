"""Runs many checks: in worker processes, from the cache, in shards, or on a cluster."""
