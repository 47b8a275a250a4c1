"""The code that a model needs to see, chosen from a change or from a text."""
