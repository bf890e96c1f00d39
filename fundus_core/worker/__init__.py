"""The worker process, its queue and the result cache."""
