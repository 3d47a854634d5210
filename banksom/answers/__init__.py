"""Answers from a published month: about one client, as a campaign list, or in a notebook."""
