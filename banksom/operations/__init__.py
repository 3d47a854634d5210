"""What running every month needs beside the pipeline: what is due, stale or failed."""
