"""From the feature files to each client's segment."""
