"""Finding what varies in a flaky cell, and suggesting masks that would hide it."""
