"""The pages and the API. Each route parses its arguments, calls one query and renders the result."""
