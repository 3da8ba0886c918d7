"""The checks of a test suite, which a script reports as TAP or JUnit XML."""
