"""Reading and writing TOML so that every error names its line. Headers and crossver.toml both use it."""
