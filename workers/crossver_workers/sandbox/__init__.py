"""The sandboxes in which an untrusted script runs."""
