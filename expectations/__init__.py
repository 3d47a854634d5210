"""Great Expectations suites, one a gate."""
