"""Reads Argo profiles, in any of the forms in which they are served, into one level table."""
