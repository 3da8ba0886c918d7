"""Functions on plain text: quoting, comparing, matching and reading times."""
