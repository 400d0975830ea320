"""Turns a text and a list of policies into a decision. Nothing here imports Django."""
