"""Records to charts."""
