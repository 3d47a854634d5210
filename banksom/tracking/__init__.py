"""From month to month: history, drift, the choice of model, matching, migration and splits."""
