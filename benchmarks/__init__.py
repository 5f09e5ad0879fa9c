"""Long studies. `python -m benchmarks NAME` runs one and rewrites its figures in the docs."""
