#!/usr/bin/env python3
"""Prints a file's bytes as the items of a C array."""

import sys
from pathlib import Path

print("".join(f"{byte}," for byte in Path(sys.argv[1]).read_bytes()))
