"""A rehearsal tries the upgrade of a site. These are its types, and the reading of what its scripts print."""
