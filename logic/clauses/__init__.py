"""MC-Boomer's clause models, and the problem of fitting them to endpoints."""
