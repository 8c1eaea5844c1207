"""Views of one tree or one prediction: diagrams, text, tables and explanations."""
