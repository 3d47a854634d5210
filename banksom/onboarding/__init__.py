"""A bank's first steps: drafting the settings, and showing what a run would see."""
