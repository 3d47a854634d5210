"""The bank's own Great Expectations suites, judged on the real rows."""
