"""The facts about each server, in the words that clients show."""
