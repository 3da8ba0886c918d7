"""There is one file here for each command or group of commands."""
