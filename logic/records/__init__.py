"""What is asked, observed and claimed, as the log keeps it and as users see it."""
