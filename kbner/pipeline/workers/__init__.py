"""Running calls in other processes, on this machine or a Dask cluster."""
