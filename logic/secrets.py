"""Keeping passwords out of messages and events."""

import re

_PASSWORDS = (
    re.compile(r"(://[^:/@\s]*:)\S*(?=@)"),
    re.compile(
        r"((?:password|passwd|secret|token|api_?key)['\"]?\s*[=:]\s*['\"]?)[^&\s'\"]+", re.I
    ),
)


def redacted(text: str) -> str:
    """The text without the passwords of URLs and of `password=...` pairs."""
    for pattern in _PASSWORDS:
        text = pattern.sub(r"\1***", text)
    return text
