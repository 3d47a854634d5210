"""From partials to the eligible clients' features."""
