"""Where a command's work is done: in this process, by workers behind a broker, or by a remote service."""
