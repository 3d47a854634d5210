"""The thesis's simulation study (chapter 4), repeated with our methods."""
