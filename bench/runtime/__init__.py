"""What every layer stands on: errors, progress, threads, safe writes and the cache."""
