"""Answers in students' words."""
